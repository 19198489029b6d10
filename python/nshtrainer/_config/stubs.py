"""The stubs that show type checkers and editors what is made at run time."""

import inspect
import json
import re
import textwrap

from nshtrainer import _native
from nshtrainer._config.exports import config_exports, package_modules
from nshtrainer._config.registry import registries
from nshtrainer._config.tables import FieldType, Table, class_of, find_table

_HEADER = '''\
"""Written by `python -m nshtrainer._config.generate` from the C++ tables. Do not edit."""

# ruff: noqa
# fmt: off
'''

_SCALARS = {
    "any": "typing.Any",
    "null": "None",
    "boolean": "bool",
    "integer": "int",
    "real": "float",
    "string": "str",
    "path": "pathlib.Path",
    "duration": "datetime.timedelta",
}


def fields_stub() -> str:
    """`fields.pyi`: one class for each table, with every field's type and doc."""
    modules = {"builtins", "datetime", "pathlib", "typing", "nshtrainer._config.base"}
    tables = filter(None, map(find_table, _native.config.table_names()))
    classes = [_class_stub(table, modules) for table in tables]
    imports = "".join(f"import {module}\n" for module in sorted(modules))
    return "\n".join([_HEADER + imports, *classes])


def configs_stub() -> str:
    """`configs.pyi`: each export, from the module that defines it."""
    homes = ((_home_of(name, value), name) for name, value in config_exports().items())
    return _HEADER + "".join(f"from {home} import {name} as {name}\n" for home, name in homes)


def _home_of(name: str, value: object) -> str:
    if isinstance(value, type) and value.__name__ == name:
        is_plain = value.__module__ == "nshtrainer.configs"
        return "nshtrainer._config.fields" if is_plain else value.__module__
    assignment = re.compile(rf"^{name}\b[^=\n]*=", re.MULTILINE)
    holders = (module for module in package_modules() if vars(module).get(name) is value)
    return next(
        module for module in holders if assignment.search(inspect.getsource(module))
    ).__name__


def _class_stub(table: Table, modules: set[str]) -> str:
    lines = [_docstring(table["doc"])]
    if table["tag"]:
        lines.append(f"{table['tag_key']}: typing.Literal[{json.dumps(table['tag'])}] = ...")
    for row in table["fields"]:
        default = "" if row["required"] else " = ..."
        lines += [f"{row['name']}: {_spell(row['type'], modules)}{default}", _docstring(row["doc"])]
    body = textwrap.indent("\n".join(lines), "    ")
    return f"class {table['name']}(nshtrainer._config.base.Config):\n{body}\n"


def _docstring(text: str) -> str:
    return f'""{json.dumps(text, ensure_ascii=False)}""'


def _spell(field_type: FieldType, modules: set[str]) -> str:
    members = [_spell(member, modules) for member in field_type["members"]]
    name = field_type["name"]
    match field_type["kind"]:
        case "choice":
            return f"typing.Literal{json.dumps(field_type['choices'])}"
        case "list" | "tuple" as kind:
            return f"builtins.{kind}[{', '.join(members)}]"
        case "map":
            return f"builtins.dict[str, {members[0]}]"
        case "one_of":
            return " | ".join(members)
        case "record":
            cls = class_of(name)
            return name if cls.__module__ == "nshtrainer.configs" else _qualified(cls, modules)
        case "registered":
            known = name in registries
            return _qualified(registries[name].base_cls, modules) if known else "typing.Any"
    return _SCALARS[field_type["kind"]]


def _qualified(cls: type, modules: set[str]) -> str:
    modules.add(cls.__module__)
    return f"{cls.__module__}.{cls.__name__}"
