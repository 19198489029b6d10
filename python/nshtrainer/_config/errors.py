"""Validation errors that name the source, the path, the cause and the nearest valid name."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError, ValidationError

from nshtrainer import _native

ConfigError: type[ValueError] = _native.ConfigError
"""A file or command line that cannot be read as a tree of fields."""

_UNKNOWN_FIELD = ("extra_forbidden", "no_such_attribute")
_OUT_OF_RANGE = ("greater_than", "less_than")


def error_at(path: tuple[str, ...], error_type: str, message: str, value: Any) -> ValidationError:
    """An error for a validator to raise, about its input or a field of it."""
    return _error("config", [{"type": error_type, "loc": path, "msg": message, "input": value}])


def with_source(error: ValidationError, source: str) -> ValidationError:
    """The error, with the file or other source in its title."""
    return _error(f"{error.title} in {source}", error.errors())


def with_suggestions(error: ValidationError, names: list[str]) -> ValidationError:
    """The error, with the nearest of `names` beside each unknown field."""
    lines = error.errors()
    unknown = [line for line in lines if line["type"] in _UNKNOWN_FIELD and len(line["loc"]) == 1]
    for line in unknown:
        typed = ascii(line["loc"][0]).strip("'")
        line["msg"] = f"unknown field; {_native.config.suggest(typed, names)}"
    return _error(error.title, lines) if unknown else error


def for_nearest_member(error: ValidationError, expected: str, value: Any) -> ValidationError:
    """A union's error, cut down to the member that the value was plainly meant for."""
    members: dict[int | str, list[ErrorDetails]] = defaultdict(list)
    for line in error.errors():
        member, line["loc"] = line["loc"][0], line["loc"][1:]
        if line["loc"] or line["type"].startswith(_OUT_OF_RANGE):
            members[member].append(line)
    if not members:
        return error_at((), "union_type", f"expected {expected}", value)
    nearest = min(members.values(), key=len)
    return _error(error.title, nearest)


def _error(title: str, lines: Iterable[ErrorDetails]) -> ValidationError:
    details: list[InitErrorDetails] = [
        {
            "type": PydanticCustomError(line["type"], line["msg"], line.get("ctx")),
            "loc": line["loc"],
            "input": line["input"],
        }
        for line in lines
    ]
    return ValidationError.from_exception_data(title, details)
