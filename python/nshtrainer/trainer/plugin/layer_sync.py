"""The plugin that takes batch norm's statistics over all ranks."""

from nshtrainer._config import fields
from nshtrainer.trainer.plugin.base import NativePluginConfig, plugin_registry


@plugin_registry.register
class TorchSyncBatchNormPlugin(fields.TorchSyncBatchNormPlugin, NativePluginConfig):
    pass
