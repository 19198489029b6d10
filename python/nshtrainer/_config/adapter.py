"""One way to validate and describe both pydantic models and dataclasses."""

from typing import TypeVar

from pydantic import BaseModel, TypeAdapter

_T = TypeVar("_T")


def adapter_for(cls: type[_T]) -> TypeAdapter[_T]:
    """The class's adapter."""
    # An adapter reuses a built model's validator, but would build a deferred one anew each time.
    if issubclass(cls, BaseModel):
        cls.model_rebuild()
    return TypeAdapter(cls)
