"""The base of a model written for Lightning."""

from collections.abc import Callable
from typing import Any

import torch
from typing_extensions import Self

from nshtrainer.model.hooks import DataHooks, ModelHooks
from nshtrainer.model.hparams import HyperparametersMixin
from nshtrainer.model.logging import LoggingModule
from nshtrainer.model.optimization import OptimizingModule


class LightningModule(HyperparametersMixin, DataHooks, ModelHooks, LoggingModule, OptimizingModule):
    """A `torch.nn.Module` that a `Trainer` can run."""

    strict_loading = True
    """Whether a checkpoint's weights must have exactly the module's keys."""

    example_input_array: Any = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._device = torch.device("cpu")
        self._dtype = torch.get_default_dtype()

    @property
    def device(self) -> torch.device:
        """The device that the module was last moved to."""
        return self._device

    @property
    def dtype(self) -> torch.dtype:
        """The floating type that the module was last converted to."""
        return self._dtype

    @property
    def on_gpu(self) -> bool:
        """Whether the module is on a CUDA device."""
        return self._device.type == "cuda"

    def freeze(self) -> None:
        """Stops every parameter from getting gradients, and switches to evaluation mode."""
        self.requires_grad_(False).eval()

    def unfreeze(self) -> None:
        """Lets every parameter get gradients, and switches to training mode."""
        self.requires_grad_(True).train()

    # Every move and conversion comes through here, so a probe shows where the module went.
    def _apply(self, fn: Callable[[torch.Tensor], torch.Tensor], recurse: bool = True) -> Self:
        probe = fn(torch.empty(0, device=self._device, dtype=self._dtype))
        self._device, self._dtype = probe.device, probe.dtype
        super()._apply(fn, recurse)  # type: ignore[no-untyped-call]
        return self
