"""How a config validates, is drafted, and changes."""

import functools
import inspect
from typing import TYPE_CHECKING, Any, ClassVar, Literal, get_args, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    PrivateAttr,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    model_serializer,
    model_validator,
)
from pydantic_core import PydanticKnownError, PydanticUndefined
from typing_extensions import Self

from nshtrainer._config.declare import declare_fields
from nshtrainer._config.errors import with_suggestions
from nshtrainer._config.missing import MISSING
from nshtrainer._config.native_tree import check_rules
from nshtrainer._config.registry import CLASS_KEY, STRICT, class_behind, revalidate
from nshtrainer._config.tables import Table, TableMarker, is_built_in


class ValidatedModel(BaseModel):
    """The part of `Config` that validates."""

    model_config = ConfigDict(
        arbitrary_types_allowed=True,
        defer_build=True,
        extra="forbid",
        polymorphic_serialization=True,
        protected_namespaces=(),
        revalidate_instances="always",
        ser_json_inf_nan="strings",
        validate_assignment=True,
        validate_by_name=True,
        validate_default=True,
    )

    __table__: ClassVar[Table | None] = None
    _is_draft: bool = PrivateAttr(False)

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for base in vars(cls).get("__orig_bases__", ()):
            if isinstance(base, TableMarker):
                cls.__table__ = base.table
                declare_fields(cls, base.table)
        # Finding fields' docstrings parses the class's source, so only those that need it do.
        has_fields = any(not name.startswith("_") for name in inspect.get_annotations(cls))
        cls.model_config["use_attribute_docstrings"] = has_fields and not is_built_in(cls)

    def __post_init__(self) -> None:
        """Override this to fill in or check fields after validation. Drafts do not run it."""

    def __draft_pre_init__(self) -> None:
        """Override this to complete a draft just before it is validated."""

    def model_post_init(self, context: Any, /) -> None:
        self.__post_init__()

    @classmethod
    def draft(cls, **values: Any) -> Self:
        """An instance with its defaults, in which nothing is checked until `finalize`."""
        cls.model_rebuild()
        held: dict[str, Any] = {}
        for name, field in cls.model_fields.items():
            if not field.is_required() and not field.default_factory_takes_validated_data:
                held[name] = field.get_default(call_default_factory=True)
        private = {name: slot.get_default() for name, slot in cls.__private_attributes__.items()}
        private = {name: value for name, value in private.items() if value is not PydanticUndefined}
        # Unlike `model_construct`, this runs no hook.
        draft = cls.__new__(cls)
        draft.__setstate__(
            {
                "__dict__": held | values,
                "__pydantic_fields_set__": set(values),
                "__pydantic_private__": private | {"_is_draft": True},
                "__pydantic_extra__": None,
            }
        )
        return draft

    def finalize(self, strict: bool = True) -> Self:
        """The validated config that this draft describes. If `strict`, nothing is coerced."""
        if not self._is_draft:
            raise ValueError(f"only a draft can be finalized: use {type(self).__name__}.draft()")
        return self.model_deep_validate(strict)

    def model_deep_validate(self, strict: bool = True) -> Self:
        """A copy in which every nested config has been validated again."""
        return self.model_validate(self, strict=strict, context=STRICT if strict else None)

    def model_validate_no_missing(self) -> None:
        """Raises a ValueError if any of this config's own fields still holds `MISSING`."""
        if missing := [name for name, value in vars(self).items() if value is MISSING]:
            raise ValueError(f"{type(self).__name__} still has MISSING in {', '.join(missing)}")

    def __hash__(self) -> int:
        return hash((type(self), *(vars(self).get(name) for name in type(self).model_fields)))

    if not TYPE_CHECKING:  # Type checkers would let any attribute be assigned.

        def __setattr__(self, name: str, value: Any) -> None:
            if name.startswith("_") or isinstance(getattr(type(self), name, None), property):
                super().__setattr__(name, value)
            elif self._is_draft:
                vars(self)[name] = value
                self.model_fields_set.add(name)
            else:
                self._assign(name, value)

    def _assign(self, name: str, value: Any) -> None:
        # Pydantic keeps the new value when a rule across fields refuses it.
        before, was_set = dict(vars(self)), set(self.model_fields_set)
        try:
            super().__setattr__(name, value)
        except ValidationError:
            object.__setattr__(self, "__dict__", before)
            object.__setattr__(self, "__pydantic_fields_set__", was_set)
            raise

    def _prepare_for_validation(self) -> None:
        if self._is_draft:
            self.__draft_pre_init__()
        # Pydantic would take a cached value for an unknown field, and it may be about to go stale.
        for name in vars(self).keys() - type(self).model_fields.keys():
            if isinstance(getattr(type(self), name, None), functools.cached_property):
                del vars(self)[name]

    @model_validator(mode="wrap")
    @classmethod
    def _validate_config(
        cls, value: Any, handler: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> Any:
        given = class_behind(value)
        if given is not cls and issubclass(given, cls):
            # Pydantic would validate it as the class that the field declares.
            return revalidate(given, value, info)
        if issubclass(given, ValidatedModel):
            # Pydantic would take an unrelated config for a mapping of fields.
            if not issubclass(given, cls.__pydantic_generic_metadata__["origin"] or cls):
                raise PydanticKnownError("model_type", {"class_name": cls.__name__})
            if isinstance(value, dict):
                value = {key: item for key, item in value.items() if key != CLASS_KEY}
            else:
                value._prepare_for_validation()
        try:
            config = handler(value)
        except ValidationError as error:
            names = [field.alias or name for name, field in cls.model_fields.items()]
            raise with_suggestions(error, names) from None
        check_rules(config)
        return config

    # Without a return annotation, the JSON Schema of the output stays that of the fields.
    @model_serializer(mode="wrap")
    def _keep_tags(self, handler: SerializerFunctionWrapHandler, info: SerializationInfo):  # type: ignore[no-untyped-def]
        dump = handler(self)
        if not (info.exclude_defaults or info.exclude_unset):
            return dump
        tags = {
            name: vars(self)[name]
            for name, field in type(self).model_fields.items()
            if get_origin(field.annotation) is Literal
            and get_args(field.annotation) == (vars(self).get(name),)
            and name not in (info.exclude or ())
        }
        return tags | dump
