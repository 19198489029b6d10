"""The base of a model written for nshtrainer."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from torch.optim.lr_scheduler import ReduceLROnPlateau

from nshtrainer.model.mixins.configured import Configured, H
from nshtrainer.model.module import LightningModule
from nshtrainer.utilities.samples import IndividualSample as IndividualSample
from nshtrainer.utilities.samples import (
    default_split_batched_predictions as default_split_batched_predictions,
)

_REDUCTIONS = {"avg", "mean", "band", "bor", "bxor", "max", "min", "premul_sum", "product", "sum"}


class LightningModuleBase(Configured[H], LightningModule):
    """A `LightningModule` whose hyperparameters are one validated object."""

    def zero_loss(self) -> torch.Tensor | int:
        """A loss of zero that gives every trainable parameter a gradient."""
        return sum((0 * p).sum() for p in self.parameters() if p.requires_grad)

    def reduce(self, tensor: torch.Tensor, reduce_op: Any, group: Any = None) -> torch.Tensor:
        """The tensor reduced over all processes, by a `ReduceOp` or the name of one."""
        if isinstance(reduce_op, str) and reduce_op.lower() not in _REDUCTIONS:
            raise ValueError(f"reduce_op is {reduce_op!r}, not one of {sorted(_REDUCTIONS)}")
        return self.trainer.strategy.reduce(tensor, group, reduce_op)

    def all_gather_object(self, obj: Any, group: Any = None) -> list[Any]:
        """Each process's object, in rank order."""
        return self._trainer.strategy.all_gather_object(obj, group) if self._trainer else [obj]

    def barrier(self, name: str | None = None) -> None:
        """Waits for every process."""
        self.trainer.strategy.barrier(name)

    def reduce_lr_on_plateau_config(self, lr_scheduler: Any) -> dict[str, Any]:
        """The dict that steps a plateau scheduler once per validation. Keys already given win."""
        given = lr_scheduler if isinstance(lr_scheduler, Mapping) else {"scheduler": lr_scheduler}
        scheduler = given["scheduler"]
        if not isinstance(scheduler, ReduceLROnPlateau) and not getattr(
            scheduler, "__reduce_lr_on_plateau__", False
        ):
            warnings.warn(f"{type(scheduler).__name__} is not a plateau scheduler", stacklevel=2)
        epochs = self.trainer.check_val_every_n_epoch
        return {
            "reduce_on_plateau": True,
            "interval": "epoch" if epochs else "step",
            "frequency": epochs or self.trainer.val_check_batch,
            **given,
        }

    def split_batched_predictions(
        self, batch: Any, prediction: Any, batch_indices: Sequence[int]
    ) -> Iterable[IndividualSample]:
        """Each sample of a predicted batch. Override it for leaves that have no row per sample."""
        return default_split_batched_predictions(batch, prediction, batch_indices)

    def __repr__(self) -> str:
        debug = ", debug=True" if self.debug else ""
        return f"{type(self).__name__}(hparams={self.hparams!r}, device={self.device}{debug})"
