"""Turns a C++ table into the fields of a pydantic class."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, WrapSerializer

from nshtrainer._config.annotations import annotation_of, read_duration
from nshtrainer._config.missing import MISSING
from nshtrainer._config.registry import registry_of
from nshtrainer._config.tables import (
    FieldType,
    Row,
    Table,
    alternative,
    alternatives,
    class_of,
    declared_classes,
    find_table,
)


def declare_fields(cls: type[BaseModel], table: Table) -> None:
    """Gives a class, before pydantic reads it, each field that its body does not declare."""
    own = inspect.get_annotations(cls)
    annotations: dict[str, Any] = {}
    if table["tag"]:
        annotations[table["tag_key"]] = Literal[table["tag"]]
        setattr(cls, table["tag_key"], table["tag"])
    for row in table["fields"]:
        name = row["name"]
        annotations[name] = own.pop(name, None) or annotation_of(row["type"], row["bounds"])
        if name not in vars(cls):
            setattr(cls, name, Field(**_default(row), **_options(row)))
            continue
        extras: list[Any] = [Field(**_options(row))]
        if vars(cls)[name] is MISSING:  # In C++, and so in files, it is null.
            stored = annotation_of(row["type"], row["bounds"])
            reader = BeforeValidator(_null_as_missing, json_schema_input_type=stored)
            extras += [reader, WrapSerializer(_missing_as_null)]
        annotations[name] = Annotated[(annotations[name], *extras)]
    cls.__annotations__ = annotations | own
    cls.__doc__ = cls.__doc__ or table["doc"]
    declared_classes[table["name"]] = cls


def _null_as_missing(value: Any) -> Any:
    return MISSING if value is None else value


def _missing_as_null(value: Any, handler: Callable[[Any], Any]) -> Any:
    return None if value is MISSING else handler(value)


def _options(row: Row) -> dict[str, Any]:
    secret = {"exclude": True, "repr": False, "json_schema_extra": {"writeOnly": True}}
    return {"description": row["doc"], **(secret if row["secret"] else {})}


def _default(row: Row) -> dict[str, Any]:
    if row["required"]:
        return {}
    if isinstance(row["default"], dict | list):
        return {"default_factory": lambda: _instantiate(row["type"], row["default"])}
    return {"default": _instantiate(row["type"], row["default"])}


def _instantiate(field_type: FieldType, tree: Any) -> Any:
    """The Python value for a default, which drafts use without validation."""
    if isinstance(tree, str) and not alternative(field_type, "string", "choice", "any"):
        return Path(tree) if alternative(field_type, "path") else read_duration(tree)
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
