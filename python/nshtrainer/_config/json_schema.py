"""JSON Schema for any pydantic model or dataclass."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from nshtrainer._config.adapter import adapter_for
from nshtrainer._config.public_tree import to_public_tree


class _Generator(GenerateJsonSchema):
    """Describes the files that we write, and leaves open what has no JSON form."""

    def float_schema(self, schema: core_schema.FloatSchema) -> JsonSchemaValue:
        spelled = {"type": ["number", "string"], "pattern": "^(-?Infinity|NaN)$"}
        return super().float_schema(schema) | spelled

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> JsonSchemaValue:
        return {}

    def encode_default(self, dft: Any) -> Any:
        return to_public_tree(dft)


def json_schema(cls: type) -> dict[str, Any]:
    """The JSON Schema (draft 2020-12) of a class, with the classes that are registered by now."""
    schema = adapter_for(cls).json_schema(schema_generator=_Generator)
    top = schema["$defs"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    top["properties"]["$schema"] = {"type": "string"}
    return {"$schema": _Generator.schema_dialect, **schema}
