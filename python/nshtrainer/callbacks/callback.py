"""The base of every callback."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from torch import Tensor
from torch.optim import Optimizer

if TYPE_CHECKING:
    from nshtrainer.model.module import LightningModule as Module
    from nshtrainer.trainer.trainer import Trainer


class Callback:
    """Adds behaviour to a run. Its hooks may call `self.log` and `self.log_dict`."""

    @property
    def state_key(self) -> str:
        """The name under which checkpoints hold this callback's state."""
        return type(self).__qualname__

    def state_dict(self) -> dict[str, Any]:
        """What a checkpoint should hold."""
        return {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Restores what `state_dict` gave."""

    def setup(self, trainer: Trainer, pl_module: Module, stage: str) -> None:
        """An entry point begins; a checkpoint is not yet loaded."""

    def teardown(self, trainer: Trainer, pl_module: Module, stage: str) -> None:
        """An entry point has finished without an error."""

    def on_fit_start(self, trainer: Trainer, pl_module: Module) -> None:
        """A fit begins, with its optimizers made."""

    def on_fit_end(self, trainer: Trainer, pl_module: Module) -> None:
        """A fit ends."""

    def on_train_start(self, trainer: Trainer, pl_module: Module) -> None:
        """Training begins."""

    def on_train_end(self, trainer: Trainer, pl_module: Module) -> None:
        """Training ends."""

    def on_train_epoch_start(self, trainer: Trainer, pl_module: Module) -> None:
        """A training epoch begins."""

    def on_train_epoch_end(self, trainer: Trainer, pl_module: Module) -> None:
        """A training epoch ends."""

    def on_train_batch_start(
        self, trainer: Trainer, pl_module: Module, batch: Any, batch_idx: int
    ) -> None:
        """A batch is about to be trained on."""

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: Module, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        """A batch has been trained on."""

    def on_validation_start(self, trainer: Trainer, pl_module: Module) -> None:
        """Validation begins."""

    def on_validation_end(self, trainer: Trainer, pl_module: Module) -> None:
        """Validation ends."""

    def on_validation_epoch_start(self, trainer: Trainer, pl_module: Module) -> None:
        """A validation epoch begins."""

    def on_validation_epoch_end(self, trainer: Trainer, pl_module: Module) -> None:
        """A validation epoch ends."""

    def on_validation_batch_start(
        self,
        trainer: Trainer,
        pl_module: Module,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        """A batch is about to be validated on."""

    def on_validation_batch_end(
        self,
        trainer: Trainer,
        pl_module: Module,
        outputs: Any,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        """A batch has been validated on."""

    def on_test_start(self, trainer: Trainer, pl_module: Module) -> None:
        """Testing begins."""

    def on_test_end(self, trainer: Trainer, pl_module: Module) -> None:
        """Testing ends."""

    def on_test_epoch_start(self, trainer: Trainer, pl_module: Module) -> None:
        """A test epoch begins."""

    def on_test_epoch_end(self, trainer: Trainer, pl_module: Module) -> None:
        """A test epoch ends."""

    def on_test_batch_start(
        self,
        trainer: Trainer,
        pl_module: Module,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        """A batch is about to be tested on."""

    def on_test_batch_end(
        self,
        trainer: Trainer,
        pl_module: Module,
        outputs: Any,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        """A batch has been tested on."""

    def on_predict_start(self, trainer: Trainer, pl_module: Module) -> None:
        """Prediction begins."""

    def on_predict_end(self, trainer: Trainer, pl_module: Module) -> None:
        """Prediction ends."""

    def on_predict_epoch_start(self, trainer: Trainer, pl_module: Module) -> None:
        """A prediction epoch begins."""

    def on_predict_epoch_end(self, trainer: Trainer, pl_module: Module) -> None:
        """A prediction epoch ends."""

    def on_predict_batch_start(
        self,
        trainer: Trainer,
        pl_module: Module,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        """A batch is about to be predicted."""

    def on_predict_batch_end(
        self,
        trainer: Trainer,
        pl_module: Module,
        outputs: Any,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        """A batch has been predicted."""

    def on_before_zero_grad(
        self, trainer: Trainer, pl_module: Module, optimizer: Optimizer
    ) -> None:
        """The previous update's gradients are about to be dropped."""

    def on_before_backward(self, trainer: Trainer, pl_module: Module, loss: Tensor) -> None:
        """Backward is about to run from this loss."""

    def on_after_backward(self, trainer: Trainer, pl_module: Module) -> None:
        """Backward has run; the gradients may be partial and may carry the loss scale."""

    def on_before_optimizer_step(
        self, trainer: Trainer, pl_module: Module, optimizer: Optimizer
    ) -> None:
        """The gradients are complete and unscaled, and not yet clipped."""

    def on_save_checkpoint(
        self, trainer: Trainer, pl_module: Module, checkpoint: dict[str, Any]
    ) -> None:
        """A checkpoint is about to be written, and may be changed."""

    def on_load_checkpoint(
        self, trainer: Trainer, pl_module: Module, checkpoint: dict[str, Any]
    ) -> None:
        """A checkpoint is about to be restored, and may be changed."""

    def on_sanity_check_start(self, trainer: Trainer, pl_module: Module) -> None:
        """The short validation that precedes training begins."""

    def on_sanity_check_end(self, trainer: Trainer, pl_module: Module) -> None:
        """The sanity check ends."""

    def on_exception(self, trainer: Trainer, pl_module: Module, exception: BaseException) -> None:
        """An entry point is failing; the error propagates afterwards."""

    def on_checkpoint_saved(
        self, ckpt_path: Path, metadata_path: Path | None, trainer: Trainer, pl_module: Module
    ) -> None:
        """A checkpoint is complete on disk, as is its metadata file if that path is given."""


HOOK_NAMES = ("setup", "teardown", *(name for name in vars(Callback) if name.startswith("on_")))
"""The hooks that are given the trainer and the module."""
