"""Scaling the gradients of shared parameters."""

from nshtrainer._config import fields
from nshtrainer.callbacks.base import NativeCallbackConfig, callback_registry
from nshtrainer.callbacks.configured import ConfiguredCallback


class SharedParametersCallback(ConfiguredCallback, native="SharedParametersCallback"):
    """Divides the gradient of each of the module's `shared_parameters` by its factor."""


@callback_registry.register
class SharedParametersCallbackConfig(fields.SharedParametersCallbackConfig, NativeCallbackConfig):
    pass
