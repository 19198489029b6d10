"""Helpers for type annotations."""

from typing import TypeVar, cast

_T = TypeVar("_T")


def mixin_base_type(base_class: type[_T]) -> type[_T]:
    """A mixin's base: `base_class` to a type checker, and `object` at run time."""
    return cast(type[_T], object)
