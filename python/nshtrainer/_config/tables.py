"""The C++ config tables, as the extension describes them."""

import functools
import types
from typing import Any, TypedDict, cast

from pydantic import BaseModel

from nshtrainer import _native

declared_classes: dict[str, type[BaseModel]] = {}
"""The Python class of each table, by the table's name."""


class FieldType(TypedDict):
    """An `nt::Type`. `name` is a record's table, or a registry's kind."""

    kind: str
    members: list["FieldType"]
    choices: list[str]
    name: str
    description: str


class Row(TypedDict):
    """An `nt::Field`. `bounds` has pydantic's keys: `ge`, `gt`, `le` and `lt`."""

    name: str
    doc: str
    type: FieldType
    default: Any
    required: bool
    secret: bool
    bounds: dict[str, float]


class Table(TypedDict):
    """An `nt::Schema`."""

    name: str
    doc: str
    tag_key: str
    tag: str
    fields: list[Row]
    has_rules: bool


class TableMarker:
    """Stands among a class's bases, and adds nothing to its inheritance."""

    def __init__(self, table: Table) -> None:
        self.table = table

    def __mro_entries__(self, bases: tuple[object, ...]) -> tuple[()]:
        return ()


@functools.cache
def find_table(name: str) -> Table | None:
    """The table of that name, if the extension exposes it."""
    return cast("Table | None", _native.config.table(name))


def class_of(name: str) -> type[BaseModel]:
    """The class declared for a table, or else a plain one."""
    if name not in declared_classes:
        from nshtrainer._config import Config, fields  # They import this module.

        home = {"__module__": "nshtrainer.configs"}
        types.new_class(name, (getattr(fields, name), Config), {}, lambda body: body.update(home))
    return declared_classes[name]


def table_of(config: object) -> Table | None:
    """The table that a config or its class was declared from, or inherits."""
    return getattr(config, "__table__", None)


def is_built_in(cls: type) -> bool:
    """Whether this very class was declared from a table."""
    return vars(cls).get("__table__") is not None


def alternatives(field_type: FieldType) -> list[FieldType]:
    """The members of a union, or the type alone."""
    if field_type["kind"] != "one_of":
        return [field_type]
    return [leaf for member in field_type["members"] for leaf in alternatives(member)]


def alternative(field_type: FieldType, *kinds: str) -> FieldType | None:
    """The first of the type's alternatives that is of one of these kinds."""
    return next((option for option in alternatives(field_type) if option["kind"] in kinds), None)
