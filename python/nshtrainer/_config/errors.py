"""Validation errors that name the path, the cause and the nearest valid name."""

from collections.abc import Iterable
from typing import Any

from pydantic_core import InitErrorDetails, PydanticCustomError, ValidationError

from nshtrainer import _native


def error_at(field: str, error_type: str, message: str, value: Any) -> ValidationError:
    """An error that a validator raises about one field of its input."""
    return ValidationError.from_exception_data(
        "config", [_line((field,), error_type, message, value)]
    )


def with_suggestions(error: ValidationError, names: Iterable[str]) -> ValidationError:
    """The error, with the nearest of `names` beside each unknown field."""
    lines, changed = [], False
    for line in error.errors():
        message = line["msg"]
        if line["type"] == "extra_forbidden" and len(line["loc"]) == 1:
            message = f"unknown field; {_native.config.suggest(str(line['loc'][0]), list(names))}"
            changed = True
        lines.append(_line(line["loc"], line["type"], message, line["input"]))
    return ValidationError.from_exception_data(error.title, lines) if changed else error


def _line(
    path: tuple[int | str, ...], error_type: Any, message: Any, value: Any
) -> InitErrorDetails:
    return {"type": PydanticCustomError(error_type, message), "loc": path, "input": value}
