"""`MISSING`, which holds the place of a value that is filled in later."""

from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

_T = TypeVar("_T")

# The form that nshconfig writes, so that its files load.
_DUMPED = {"NSHCONFIG___MISSING_SENTINEL": "NSHCONFIG___MISSING_SENTINEL_VALUE"}


class _Missing:
    def __repr__(self) -> str:
        return "MISSING"

    def __reduce__(self) -> str:
        return "MISSING"


MISSING: Any = _Missing()
"""Legal only in an `AllowMissing` field. Test for it with `is`."""


def _validate(value: Any, handler: core_schema.ValidatorFunctionWrapHandler) -> Any:
    if value is MISSING or (isinstance(value, dict) and value == _DUMPED):
        return MISSING
    return handler(value)


def _serialize(value: Any, handler: core_schema.SerializerFunctionWrapHandler) -> Any:
    return dict(_DUMPED) if value is MISSING else handler(value)


class _OrMissing:
    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        inner = handler(source)
        serializer = core_schema.wrap_serializer_function_ser_schema(_serialize, schema=inner)
        return core_schema.no_info_wrap_validator_function(
            _validate, inner, serialization=serializer
        )


AllowMissing: TypeAlias = Annotated[_T, _OrMissing()]
"""`AllowMissing[T]` is a field that holds a `T` or `MISSING`."""
