"""The text of `fields.pyi`, which shows type checkers and editors the C++ tables."""

import json
import textwrap

from nshtrainer import _native
from nshtrainer._config.declare import class_of
from nshtrainer._config.registry import registries
from nshtrainer._config.tables import FieldType, Table, find_table

_HEADER = '''\
"""Written by `python -m nshtrainer._config.generate` from the C++ tables. Do not edit."""

# ruff: noqa
# fmt: off
import builtins
import datetime
import pathlib
import typing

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
    """One class for each table, with every field's type and doc."""
    modules = {"nshtrainer._config.base"}
    tables = filter(None, map(find_table, _native.config.table_names()))
    classes = [_class_stub(table, modules) for table in tables]
    imports = "".join(f"import {module}\n" for module in sorted(modules))
    return "\n".join([_HEADER + imports, *classes])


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
