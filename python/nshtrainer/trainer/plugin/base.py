"""The kind of config that builds a plugin."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from nshtrainer import _native
from nshtrainer._config import Config, Registry, to_tree

if TYPE_CHECKING:
    from nshtrainer.trainer.config import TrainerConfig


class PluginConfigBase(Config, ABC):
    """The base of configs that build a plugin."""

    @abstractmethod
    def create_plugin(self, trainer_config: TrainerConfig) -> Any:
        """Builds the plugin."""


class NativePluginConfig(PluginConfigBase):
    """The base of configs whose plugin is built in C++."""

    def create_plugin(self, trainer_config: TrainerConfig) -> Any:
        return _native.create_plugin(to_tree(self), trainer_config._settings())


plugin_registry = Registry(PluginConfigBase, discriminator="name", kind="plugin")
PluginConfig: TypeAlias = Annotated[PluginConfigBase, plugin_registry]
