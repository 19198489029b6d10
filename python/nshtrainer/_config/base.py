"""`Config`, the base of every config."""

from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator
from pydantic_core.core_schema import ValidatorFunctionWrapHandler
from typing_extensions import Self

from nshtrainer._config.declare import declare_fields
from nshtrainer._config.errors import with_suggestions
from nshtrainer._config.native_tree import check_rules
from nshtrainer._config.registry import STRICT, revalidate
from nshtrainer._config.tables import Table, TableMarker


class Config(BaseModel):
    """A pydantic model that refuses unknown keys, and validates defaults and assignments."""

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

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for base in vars(cls).get("__orig_bases__", ()):
            if isinstance(base, TableMarker):
                cls.__table__ = base.table
                declare_fields(cls, base.table)

    def __post_init__(self) -> None:
        """Override this to fill in or check fields after validation. Drafts do not run it."""

    def model_post_init(self, context: Any, /) -> None:
        self.__post_init__()

    def model_deep_validate(self, strict: bool = True) -> Self:
        """A copy in which every nested config has been validated again."""
        return self.model_validate(self, strict=strict, context=STRICT if strict else None)

    @model_validator(mode="wrap")
    @classmethod
    def _validate(
        cls, value: Any, handler: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> Any:
        # Pydantic would validate a subclass's instance as the class that the field declares.
        if isinstance(value, cls) and type(value) is not cls:
            return revalidate(type(value), value, info)
        try:
            config = handler(value)
        except ValidationError as error:
            raise with_suggestions(error, cls.model_fields) from None
        check_rules(config)
        return config
