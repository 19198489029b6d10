"""Preparing the run's folder."""

from nshtrainer._config import fields
from nshtrainer.callbacks.base import NativeCallbackConfig, callback_registry
from nshtrainer.callbacks.configured import ConfiguredCallback


class DirectorySetupCallback(ConfiguredCallback, native="DirectorySetupCallback"):
    """Under nshrunner, makes `nshrunner` in the run's folder a link to the launch's folder."""


@callback_registry.register
class DirectorySetupCallbackConfig(fields.DirectorySetupCallbackConfig, NativeCallbackConfig):
    pass
