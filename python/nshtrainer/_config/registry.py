"""Registries, which pick a config class by a tag such as its `name`."""

import warnings
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Generic, Literal, TypedDict, TypeVar, cast, get_args, get_origin

from pydantic import BaseModel, GetCoreSchemaHandler, TypeAdapter
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

from nshtrainer import _native
from nshtrainer._config.adapter import adapter_for
from nshtrainer._config.errors import error_at

_Base = TypeVar("_Base", bound=BaseModel)
_Class = TypeVar("_Class", bound=type[BaseModel])

registries: dict[str, "Registry[Any]"] = {}
"""The registry of each kind that C++ knows."""


class RegistryConfig(TypedDict, total=False):
    """A registry's options."""

    duplicate_tag_policy: Literal["error", "warn-and-ignore", "warn-and-replace"]


class Registry(Generic[_Base]):
    """The classes that a field typed `Annotated[Base, registry]` takes, whenever they are added.

    `kind` makes it the Python side of the C++ registry of that kind.
    """

    def __init__(
        self,
        base_cls: Callable[..., _Base],  # As `type[...]`, it could not be abstract.
        *,
        discriminator: str = "name",
        config: RegistryConfig | None = None,
        kind: str | None = None,
    ) -> None:
        self.base_cls = cast(type[_Base], base_cls)
        self.discriminator = discriminator
        self.classes: dict[Any, type[_Base]] = {}
        self._on_duplicate = (config or {}).get("duplicate_tag_policy", "error")
        if self._on_duplicate not in ("error", "warn-and-ignore", "warn-and-replace"):
            raise ValueError(f"unknown duplicate_tag_policy {self._on_duplicate!r}")
        self._noun = kind or self.base_cls.__name__
        if kind is not None:
            registries[kind] = self

    def register(self, cls: _Class) -> _Class:
        """Adds a subclass of the base whose discriminator is a `Literal` with one value."""
        added: Any = cls
        if not (isinstance(added, type) and issubclass(added, self.base_cls)):
            raise ValueError(f"{cls!r} is not a subclass of {self.base_cls.__name__}")
        tag = self._tag_of(cls)
        if (known := self.classes.get(tag)) is cls:
            raise ValueError(f"{cls.__name__} is already registered")
        if known is not None:
            complaint = f"{cls.__name__} has the tag {tag!r}, which is that of {known.__name__}"
            if self._on_duplicate == "error":
                raise ValueError(complaint)
            warnings.warn(complaint, stacklevel=2)
            if self._on_duplicate == "warn-and-ignore":
                return cls
        self.classes[tag] = added
        return cls

    def construct(self, data: Any) -> _Base:
        """The config that a mapping with a tag describes, or a validated copy of a config."""
        return self.type_adapter().validate_python(data)

    def type_adapter(self) -> TypeAdapter[_Base]:
        """A pydantic adapter for any class in the registry."""
        annotation: Any = Annotated[self.base_cls, self]
        return TypeAdapter(annotation)

    def rebuild_on_registers(self, cls: _Class) -> _Class:
        """Returns the class: tags are looked up at validation, so nothing needs rebuilding."""
        return cls

    def DynamicResolution(self) -> "Registry[_Base]":
        """The older spelling of the registry in an annotation."""
        return self

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        return core_schema.with_info_plain_validator_function(self._validate)

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: Any) -> JsonSchemaValue:
        # One shared definition, since a registered class may itself hold one of its kind.
        generator = handler.generate_json_schema
        name, reference = generator.get_cache_defs_ref_schema(
            f"{self.base_cls.__name__}:{id(self)}"
        )
        if name not in generator.definitions:
            definition: JsonSchemaValue = {"required": [self.discriminator]}
            generator.definitions[name] = definition
            classes = [
                generator.generate_inner(adapter_for(cls).core_schema)
                for cls in self.classes.values()
            ]
            definition["anyOf"] = classes or [{"not": {}}]
        return dict(reference)

    def _tag_of(self, cls: type[BaseModel]) -> Any:
        field = cls.model_fields.get(self.discriminator)
        annotation = field.annotation if field else None
        if get_origin(annotation) is not Literal or len(get_args(annotation)) != 1:
            raise ValueError(
                f"{cls.__name__} needs a field with one value, such as "
                f'`{self.discriminator}: Literal["mine"] = "mine"`'
            )
        return get_args(annotation)[0]

    def _validate(self, value: Any, info: core_schema.ValidationInfo) -> _Base:
        if issubclass(cls := class_behind(value), self.base_cls):
            return revalidate(cls, value, info)
        if isinstance(value, BaseModel) or not isinstance(value, Mapping):
            raise ValueError(f"expected a {self.base_cls.__name__}, or a mapping of its fields")
        tag = value.get(self.discriminator)
        if isinstance(tag, str | int) and tag in self.classes:
            return revalidate(self.classes[tag], value, info)
        known = [str(name) for name in self.classes]
        if tag is None:
            complaint = f"expected the {self._noun}'s {self.discriminator}: {', '.join(known)}"
        else:
            complaint = f'unknown {self._noun} "{tag}"; {_native.config.suggest(str(tag), known)}'
        raise error_at((self.discriminator,), "union_tag_invalid", complaint, tag)


def registry_of(kind: str) -> Registry[Any]:
    """The Python side of a C++ registry."""
    if kind not in registries:
        raise LookupError(f"no module that declares Registry(..., kind={kind!r}) is imported")
    return registries[kind]


CLASS_KEY = "$class"
"""Where a config that was opened into a dict for editing keeps its class."""


def class_behind(value: Any) -> type:
    """The class of a config, whether or not it is opened."""
    cls = value.get(CLASS_KEY) if isinstance(value, dict) else None
    return cls if isinstance(cls, type) else type(value)


STRICT = {"strict": True}
"""The validation context of a strict validation, which pydantic does not tell validators of."""


def revalidate(cls: type[_Base], value: Any, info: core_schema.ValidationInfo) -> _Base:
    """Validates a value as a class that the enclosing schema did not know of."""
    return cls.model_validate(value, strict=info.context is STRICT or None, context=info.context)
