"""The pydantic annotation for each C++ field type."""

import functools
import types
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Union

from pydantic import (
    BeforeValidator,
    Field,
    GetCoreSchemaHandler,
    GetPydanticSchema,
    PlainSerializer,
    ValidationError,
    WrapValidator,
)
from pydantic_core import CoreSchema, PydanticKnownError

from nshtrainer import _native
from nshtrainer._config.errors import error_at, for_nearest_member
from nshtrainer._config.native_tree import format_duration
from nshtrainer._config.registry import registry_of
from nshtrainer._config.tables import (
    FieldType,
    alternatives,
    class_of,
    declared_classes,
    find_table,
)


def read_duration(value: Any) -> Any:
    """Text in one of C++'s forms as a `timedelta`; anything else as it is."""
    seconds = _native.config.parse_duration(value) if isinstance(value, str) else None
    return value if seconds is None else timedelta(seconds=seconds)


# Paths are slow to parse, and each installed package repeats its folder's.
_parse_path = functools.lru_cache(maxsize=64)(Path)


def _read_path(value: Any) -> Any:
    return _parse_path(value) if isinstance(value, str) else value


def _read_tuple(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _refuse_flag(error_type: Literal["int_type", "float_type"], value: Any) -> Any:
    if isinstance(value, bool):
        raise PydanticKnownError(error_type)
    return value


def _require_tag(key: str, value: Any) -> Any:
    """Pydantic would take the first class whose other fields fit."""
    if isinstance(value, dict) and key not in value:
        raise error_at((key,), "missing", "Field required", value)
    return value


def _pick_member(expected: str, value: Any, handler: Callable[[Any], Any]) -> Any:
    try:
        return handler(value)
    except ValidationError as error:
        raise for_nearest_member(error, expected, value) from None


# The readers take the forms that a saved config has, so that it loads in strict mode too.
_SCALARS: dict[str, Any] = {
    "any": Any,
    "null": None,
    "boolean": bool,
    "string": str,
    "path": Annotated[Path, BeforeValidator(_read_path)],
    "duration": Annotated[
        timedelta,
        Field(ge=timedelta(0)),
        BeforeValidator(read_duration),
        PlainSerializer(format_duration, when_used="json"),
    ],
}


def annotation_of(field_type: FieldType, bounds: dict[str, float]) -> Any:
    """The annotation, with `bounds` on every number in it."""
    match field_type["kind"]:
        case "integer" | "real" as kind:
            return _number(kind, *bounds.items())
        case "choice":
            return Literal[tuple(field_type["choices"])]
        case "one_of":
            return _union(field_type, bounds)
        case "record" if field_type["name"] in declared_classes:
            return declared_classes[field_type["name"]]
        case "record" | "registered":
            return Annotated[Any, GetPydanticSchema(functools.partial(_late_schema, field_type))]
    members = tuple(annotation_of(member, bounds) for member in field_type["members"])
    match field_type["kind"]:
        case "list":
            return types.GenericAlias(list, members)
        case "tuple":
            return Annotated[types.GenericAlias(tuple, members), BeforeValidator(_read_tuple)]
        case "map":
            return types.GenericAlias(dict, (str, *members))
    return _SCALARS[field_type["kind"]]


@functools.cache
def _number(kind: str, *bounds: tuple[str, float]) -> Any:
    number = int if kind == "integer" else float
    limits: dict[str, Any] = {key: number(limit) for key, limit in bounds}
    # Pydantic would read `max_epochs: true` as 1, which C++ refuses.
    refuse_flag = functools.partial(_refuse_flag, "int_type" if number is int else "float_type")
    return Annotated[number, Field(**limits), BeforeValidator(refuse_flag)]


def _union(field_type: FieldType, bounds: dict[str, float]) -> Any:
    options = alternatives(field_type)
    members = tuple(annotation_of(option, bounds) for option in options if option["kind"] != "null")
    annotation: Any = Union[members]  # noqa: UP007
    if len(members) > 1:
        pick_member = functools.partial(_pick_member, field_type["description"])
        annotation = Annotated[annotation, WrapValidator(pick_member)]
    tables = (find_table(option["name"]) for option in options if option["kind"] == "record")
    tag_keys = [table["tag_key"] for table in tables if table and table["tag"]]
    if len(tag_keys) > 1:
        require_tag = functools.partial(_require_tag, tag_keys[0])
        annotation = Annotated[annotation, BeforeValidator(require_tag)]
    return annotation if len(members) == len(options) else annotation | None


def _late_schema(field_type: FieldType, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
    """Looks the class or registry up on first use, so that modules may load in any order."""
    if field_type["kind"] == "record":
        return handler.generate_schema(class_of(field_type["name"]))
    registry = registry_of(field_type["name"])
    return handler.generate_schema(Annotated[registry.base_cls, registry])
