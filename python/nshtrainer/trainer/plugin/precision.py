"""The plugins that decide a run's floating types."""

import contextlib
from typing import Any

import torch

from nshtrainer._config import fields
from nshtrainer.trainer.plugin.base import NativePluginConfig, plugin_registry


class Precision:
    """The base of a precision plugin written in Python. It leaves everything as it is."""

    precision = "32-true"
    """The name that `trainer.precision` reports."""

    floating_type: torch.dtype | None = None
    """The type to which parameters and floating inputs are converted, if any."""

    def forward_context(self) -> contextlib.AbstractContextManager[Any]:
        """The context in which each step runs."""
        return contextlib.nullcontext()

    def state_dict(self) -> dict[str, Any]:
        """What a checkpoint should hold."""
        return {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Restores what `state_dict` gave."""


@plugin_registry.register
class MixedPrecisionPluginConfig(fields.MixedPrecisionPluginConfig, NativePluginConfig):
    pass


@plugin_registry.register
class HalfPrecisionPluginConfig(fields.HalfPrecisionPluginConfig, NativePluginConfig):
    pass


@plugin_registry.register
class DoublePrecisionPluginConfig(fields.DoublePrecisionPluginConfig, NativePluginConfig):
    pass
