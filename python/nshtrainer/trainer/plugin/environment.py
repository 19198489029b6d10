"""The plugins that say how the processes of a run were started."""

from typing import TypeAlias

from nshtrainer._config import fields
from nshtrainer.trainer.plugin.base import NativePluginConfig, plugin_registry

SignalAlias: TypeAlias = str
"""The name of a signal, such as `SIGUSR1`. The config checks it."""


@plugin_registry.register
class KubeflowEnvironmentPlugin(fields.KubeflowEnvironmentPlugin, NativePluginConfig):
    pass


@plugin_registry.register
class LightningEnvironmentPlugin(fields.LightningEnvironmentPlugin, NativePluginConfig):
    pass


@plugin_registry.register
class LSFEnvironmentPlugin(fields.LSFEnvironmentPlugin, NativePluginConfig):
    pass


@plugin_registry.register
class MPIEnvironmentPlugin(fields.MPIEnvironmentPlugin, NativePluginConfig):
    pass


@plugin_registry.register
class SLURMEnvironmentPlugin(fields.SLURMEnvironmentPlugin, NativePluginConfig):
    pass


@plugin_registry.register
class TorchElasticEnvironmentPlugin(fields.TorchElasticEnvironmentPlugin, NativePluginConfig):
    pass


@plugin_registry.register
class XLAEnvironmentPlugin(fields.XLAEnvironmentPlugin, NativePluginConfig):
    pass
