"""The kind of config that builds callbacks."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TypeAlias, TypedDict

from nshtrainer import _native
from nshtrainer._config import Config, Registry, to_tree

if TYPE_CHECKING:
    from nshtrainer.trainer.config import TrainerConfig


class CallbackMetadataConfig(TypedDict, total=False):
    """How a callback takes its place among the others."""

    priority: int
    """Callbacks of higher priority run first."""
    ignore_if_exists: bool
    """Leave it out if another of its class is present."""
    enabled_for_barebones: bool
    """Keep it under `barebones`."""


@dataclass(frozen=True)
class CallbackWithMetadata:
    """A callback as a config builds it."""

    callback: Any
    metadata: CallbackMetadataConfig


class CallbackConfigBase(Config, ABC):
    """The base of configs that build callbacks."""

    metadata: ClassVar[CallbackMetadataConfig] = {}

    @abstractmethod
    def create_callbacks(self, trainer_config: TrainerConfig) -> Iterable[Any]:
        """Yields any number of callbacks, each bare or from `with_metadata`."""

    @classmethod
    def with_metadata(cls, callback: Any, **metadata: Any) -> CallbackWithMetadata:
        """The callback with this class's metadata, and with these keys overridden."""
        merged: Any = {**cls.metadata, **metadata}
        return CallbackWithMetadata(callback, merged)


class NativeCallbackConfig(CallbackConfigBase):
    """The base of configs whose callbacks are built in C++."""

    def create_callbacks(self, trainer_config: TrainerConfig) -> Iterable[Any]:
        built: list[Any] = _native.create_callbacks(to_tree(self), trainer_config._settings())
        return built

    def __bool__(self) -> bool:
        return bool(getattr(self, "enabled", True))


class ServiceCallbackConfig(CallbackConfigBase):
    """The base of configs whose callbacks use a service's Python client."""

    def _needs_python(self) -> bool:
        return True

    def __bool__(self) -> bool:
        return bool(getattr(self, "enabled", True))


callback_registry = Registry(CallbackConfigBase, discriminator="name", kind="callback")
CallbackConfig: TypeAlias = Annotated[CallbackConfigBase, callback_registry]
