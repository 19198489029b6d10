"""The plugins that decide a run's floating types."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

import torch

from nshtrainer._config import fields
from nshtrainer._config.optional import import_optional
from nshtrainer.nn._quantizing import quantize_module
from nshtrainer.trainer.plugin.base import NativePluginConfig, PluginConfigBase, plugin_registry
from nshtrainer.util.config.dtype import engine_precision


class Precision:
    """The base of a precision plugin written in Python. It leaves everything as it is."""

    precision = "32-true"
    """The name that `trainer.precision` reports."""

    floating_type: torch.dtype | None = None
    """The type to which parameters and floating inputs are converted, if any."""

    def convert_module(self, module: torch.nn.Module) -> None:
        """Changes the module in place at each entry point, before it is moved or restored."""

    def forward_context(self) -> contextlib.AbstractContextManager[Any]:
        """The context in which each step runs."""
        return contextlib.nullcontext()

    def state_dict(self) -> dict[str, Any]:
        """What a checkpoint should hold."""
        return {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Restores what `state_dict` gave."""


class BitsandbytesPrecision(Precision):
    """Quantizes the model's linear layers. The arguments are `BitsandbytesPluginConfig`'s."""

    def __init__(
        self,
        mode: str,
        dtype: torch.dtype | None = None,
        ignore_modules: Iterable[str] | None = None,
    ) -> None:
        config = BitsandbytesPluginConfig.model_validate(
            {
                "mode": mode,
                "dtype": None if dtype is None else {"name": str(dtype).removeprefix("torch.")},
                "ignore_modules": ignore_modules,
            }
        )
        import_optional("bitsandbytes", "bitsandbytes")
        self.precision = mode
        self.floating_type = dtype
        self.ignore_modules = config.ignore_modules or []

    def convert_module(self, module: torch.nn.Module) -> None:
        quantize_module(module, self.precision, self.ignore_modules)

    @contextlib.contextmanager
    def forward_context(self) -> Iterator[None]:
        previous = torch.get_default_dtype()
        torch.set_default_dtype(self.floating_type or previous)
        try:
            yield
        finally:
            torch.set_default_dtype(previous)


@plugin_registry.register
class MixedPrecisionPluginConfig(fields.MixedPrecisionPluginConfig, NativePluginConfig):
    pass


@plugin_registry.register
class HalfPrecisionPluginConfig(fields.HalfPrecisionPluginConfig, NativePluginConfig):
    pass


@plugin_registry.register
class DoublePrecisionPluginConfig(fields.DoublePrecisionPluginConfig, NativePluginConfig):
    pass


@plugin_registry.register
class BitsandbytesPluginConfig(fields.BitsandbytesPluginConfig, PluginConfigBase):
    def create_plugin(self, trainer_config: Any) -> BitsandbytesPrecision:
        dtype = None if self.dtype is None else self.dtype.torch_dtype
        return BitsandbytesPrecision(self.mode, dtype, self.ignore_modules)


@plugin_registry.register
class DeepSpeedPluginConfig(fields.DeepSpeedPluginConfig, PluginConfigBase):
    def create_plugin(self, trainer_config: Any) -> Any:
        return engine_precision(self.precision, trainer_config)


@plugin_registry.register
class FSDPPrecisionPluginConfig(fields.FSDPPrecisionPluginConfig, PluginConfigBase):
    def create_plugin(self, trainer_config: Any) -> Any:
        return engine_precision(self.precision, trainer_config)


@plugin_registry.register
class TransformerEnginePluginConfig(fields.TransformerEnginePluginConfig, NativePluginConfig):
    pass


@plugin_registry.register
class XLAPluginConfig(fields.XLAPluginConfig, NativePluginConfig):
    pass
