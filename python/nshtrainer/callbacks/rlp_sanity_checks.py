"""Checking when plateau schedulers step."""

from nshtrainer._config import fields
from nshtrainer.callbacks.base import NativeCallbackConfig, callback_registry
from nshtrainer.callbacks.configured import ConfiguredCallback


class RLPSanityChecksCallback(ConfiguredCallback, native="RLPSanityChecksCallback"):
    """Finds plateau schedulers that would see one validation's metric twice."""


@callback_registry.register
class RLPSanityChecksCallbackConfig(fields.RLPSanityChecksCallbackConfig, NativeCallbackConfig):
    pass
