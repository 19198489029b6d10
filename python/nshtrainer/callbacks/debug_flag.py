"""Turning on `trainer.debug` for trial runs."""

from nshtrainer._config import fields
from nshtrainer.callbacks.base import NativeCallbackConfig, callback_registry
from nshtrainer.callbacks.configured import ConfiguredCallback


class DebugFlagCallback(ConfiguredCallback, native="DebugFlagCallback"):
    """Turns `trainer.debug` on under `fast_dev_run`, and during the sanity check."""


@callback_registry.register
class DebugFlagCallbackConfig(fields.DebugFlagCallbackConfig, NativeCallbackConfig):
    pass
