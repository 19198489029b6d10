"""The base of callbacks that are built in C++ from a config."""

from typing import Any

from nshtrainer import _native
from nshtrainer._config import to_tree
from nshtrainer.callbacks.base import NativeCallbackConfig
from nshtrainer.callbacks.native import NativeCallback


def build_native(config: NativeCallbackConfig) -> Any:
    """The config's C++ callback, or one that does nothing if the config turns it off."""
    built = _native.create_callbacks(to_tree(config), _native.RunSettings())
    return built[0]._native if built else _native.callbacks.idle()


class ConfiguredCallback(NativeCallback):
    """A built-in callback, for use as a live object or as a base class."""

    def __init__(self, config: NativeCallbackConfig) -> None:
        super().__init__(build_native(config))

    def _build(self, recipe: Any) -> Any:
        return super()._build(recipe) if recipe else _native.callbacks.idle()
