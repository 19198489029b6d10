"""Timing epochs."""

from nshtrainer._config import fields
from nshtrainer.callbacks.base import NativeCallbackConfig, callback_registry
from nshtrainer.callbacks.configured import ConfiguredCallback


class EpochTimerCallback(ConfiguredCallback, native="EpochTimerCallback"):
    """Reports how long each epoch of each stage took."""


@callback_registry.register
class EpochTimerCallbackConfig(fields.EpochTimerCallbackConfig, NativeCallbackConfig):
    pass
