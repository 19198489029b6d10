"""Turns a C++ table into the fields of a pydantic class."""

import functools
import inspect
import types
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Union

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    GetCoreSchemaHandler,
    GetPydanticSchema,
    PlainSerializer,
)
from pydantic_core import CoreSchema

from nshtrainer import _native
from nshtrainer._config.missing import MISSING
from nshtrainer._config.native_tree import format_duration
from nshtrainer._config.registry import registry_of
from nshtrainer._config.tables import (
    FieldType,
    Row,
    Table,
    TableMarker,
    alternative,
    alternatives,
    find_table,
)

declared_classes: dict[str, type[BaseModel]] = {}
"""The Python class of each table, by the table's name."""


def declare_fields(cls: type[BaseModel], table: Table) -> None:
    """Gives a class, before pydantic reads it, each field that its body does not declare."""
    own = inspect.get_annotations(cls)
    annotations: dict[str, Any] = {}
    if table["tag"]:
        annotations[table["tag_key"]] = Literal[table["tag"]]
        setattr(cls, table["tag_key"], table["tag"])
    for row in table["fields"]:
        name = row["name"]
        annotations[name] = own.get(name) or _annotation(row["type"], row["bounds"])
        if name not in vars(cls):
            setattr(cls, name, Field(**_default(row), **_options(row)))
            continue
        extras: list[Any] = [Field(**_options(row))]
        if vars(cls)[name] is MISSING:
            extras.append(BeforeValidator(_null_as_missing))
        annotations[name] = Annotated[(annotations[name], *extras)]
    cls.__annotations__ = annotations | {name: own[name] for name in own if name not in annotations}
    cls.__doc__ = cls.__doc__ or table["doc"]
    declared_classes[table["name"]] = cls


def class_of(name: str) -> type[BaseModel]:
    """The class declared for a table, or else a plain one."""
    if name not in declared_classes:
        from nshtrainer._config.base import Config  # It imports this module.

        table = find_table(name)
        assert table is not None
        home = {"__module__": "nshtrainer.configs"}
        types.new_class(name, (TableMarker(table), Config), {}, lambda body: body.update(home))
    return declared_classes[name]


def _null_as_missing(value: Any) -> Any:
    return MISSING if value is None else value


def _options(row: Row) -> dict[str, Any]:
    hidden = {"exclude": True, "repr": False} if row["secret"] else {}
    return {"description": row["doc"], **hidden}


def _default(row: Row) -> dict[str, Any]:
    if row["required"]:
        return {}
    if isinstance(row["default"], dict | list):
        return {"default_factory": lambda: _instantiate(row["type"], row["default"])}
    return {"default": _instantiate(row["type"], row["default"])}


def _instantiate(field_type: FieldType, tree: Any) -> Any:
    """The Python value for a default, which drafts use without validation."""
    if isinstance(tree, str) and not alternative(field_type, "string", "choice", "any"):
        return Path(tree) if alternative(field_type, "path") else _read_duration(tree)
    if isinstance(tree, list | tuple) and (sequence := alternative(field_type, "list", "tuple")):
        return type(tree)(_instantiate(sequence["members"][0], item) for item in tree)
    if not isinstance(tree, dict):
        return tree
    for option in alternatives(field_type):
        if option["kind"] == "registered":
            return registry_of(option["name"]).construct(tree)
        if option["kind"] == "map":
            return {key: _instantiate(option["members"][0], item) for key, item in tree.items()}
        table = find_table(option["name"])
        if table and tree.get(table["tag_key"], "") == table["tag"]:
            return class_of(option["name"]).model_validate(tree)
    return dict(tree)


# These accept the forms that a saved config has, so that it loads in strict mode too.


def _read_path(value: Any) -> Any:
    return Path(value) if isinstance(value, str) else value


def _read_duration(value: Any) -> Any:
    seconds = _native.config.parse_duration(value) if isinstance(value, str) else None
    return value if seconds is None else timedelta(seconds=seconds)


def _read_tuple(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


_SCALARS: dict[str, Any] = {
    "any": Any,
    "null": None,
    "boolean": bool,
    "string": str,
    "path": Annotated[Path, BeforeValidator(_read_path)],
    "duration": Annotated[
        timedelta,
        Field(ge=timedelta(0)),
        BeforeValidator(_read_duration),
        PlainSerializer(format_duration, when_used="json"),
    ],
}


def _annotation(field_type: FieldType, bounds: dict[str, Any]) -> Any:
    members = tuple(_annotation(member, bounds) for member in field_type["members"])
    match field_type["kind"]:
        case "integer":
            whole: Any = {key: int(limit) for key, limit in bounds.items()}
            return Annotated[int, Field(**whole)] if bounds else int
        case "real":
            return Annotated[float, Field(**bounds)] if bounds else float
        case "choice":
            return Literal[tuple(field_type["choices"])]
        case "list":
            return types.GenericAlias(list, members)
        case "tuple":
            return Annotated[types.GenericAlias(tuple, members), BeforeValidator(_read_tuple)]
        case "map":
            return types.GenericAlias(dict, (str, *members))
        case "one_of":
            return Union[members]  # noqa: UP007
        case "record" if field_type["name"] in declared_classes:
            return declared_classes[field_type["name"]]
        case "record" | "registered":
            return Annotated[Any, GetPydanticSchema(functools.partial(_late_schema, field_type))]
    return _SCALARS[field_type["kind"]]


def _late_schema(field_type: FieldType, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
    """Looks the class or registry up on first use, so that modules may load in any order."""
    if field_type["kind"] == "record":
        return handler.generate_schema(class_of(field_type["name"]))
    registry = registry_of(field_type["name"])
    return handler.generate_schema(Annotated[registry.base_cls, registry])
