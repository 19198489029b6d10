"""The plugins that decide how checkpoints are stored."""

from typing import Any

from nshtrainer._config import fields
from nshtrainer.checkpoint.io import AsyncCheckpointIO, TorchCheckpointIO
from nshtrainer.trainer.plugin.base import NativePluginConfig, PluginConfigBase, plugin_registry


@plugin_registry.register
class TorchCheckpointIOPlugin(fields.TorchCheckpointIOPlugin, PluginConfigBase):
    def create_plugin(self, trainer_config: Any) -> TorchCheckpointIO:
        return TorchCheckpointIO()


@plugin_registry.register
class AsyncCheckpointIOPlugin(fields.AsyncCheckpointIOPlugin, PluginConfigBase):
    def create_plugin(self, trainer_config: Any) -> AsyncCheckpointIO:
        return AsyncCheckpointIO()


@plugin_registry.register
class XLACheckpointIOPlugin(fields.XLACheckpointIOPlugin, NativePluginConfig):
    pass
