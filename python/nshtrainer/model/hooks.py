"""The hooks that a module or data module may override."""

from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer

from nshtrainer.utilities.batches import move_data_to_device
from nshtrainer.utilities.exceptions import MisconfigurationException
from nshtrainer.utilities.types import STEP_OUTPUT


def _missing(owner: object, name: str) -> Exception:
    return MisconfigurationException(f"{type(owner).__name__} does not define {name}")


class DataHooks:
    """The hooks that supply and move data."""

    prepare_data_per_node = True

    def prepare_data(self) -> None:
        """Downloads or preprocesses data, before `setup`."""

    def setup(self, stage: str) -> None:
        """An entry point begins; a checkpoint is not yet loaded."""

    def teardown(self, stage: str) -> None:
        """An entry point has finished without an error."""

    def train_dataloader(self) -> Any:
        """The data to train on."""
        raise _missing(self, "train_dataloader")

    def val_dataloader(self) -> Any:
        """The data to validate on."""
        raise _missing(self, "val_dataloader")

    def test_dataloader(self) -> Any:
        """The data to test on."""
        raise _missing(self, "test_dataloader")

    def predict_dataloader(self) -> Any:
        """The data to predict on."""
        raise _missing(self, "predict_dataloader")

    def on_before_batch_transfer(self, batch: Any, dataloader_idx: int) -> Any:
        """Changes a batch before it goes to the device."""
        return batch

    def transfer_batch_to_device(
        self, batch: Any, device: torch.device, dataloader_idx: int
    ) -> Any:
        """Puts a batch on the device."""
        return move_data_to_device(batch, device)

    def on_after_batch_transfer(self, batch: Any, dataloader_idx: int) -> Any:
        """Changes a batch on the device."""
        return batch


class ModelHooks(torch.nn.Module):
    """The steps, and the points of a run that a module sees after the callbacks."""

    def training_step(self, *args: Any, **kwargs: Any) -> STEP_OUTPUT:
        """Returns a batch's loss, a dict with `loss` and perhaps `loss_weight`, or None to skip."""
        raise _missing(self, "training_step")

    def validation_step(self, *args: Any, **kwargs: Any) -> STEP_OUTPUT:
        """Logs a validation batch's metrics."""

    def test_step(self, *args: Any, **kwargs: Any) -> STEP_OUTPUT:
        """Logs a test batch's metrics."""

    def predict_step(self, *args: Any, **kwargs: Any) -> Any:
        """Predicts a batch; by default, calls the module on it."""
        return self(args[0])

    def configure_optimizers(self) -> Any:
        """Makes the optimizers and schedulers, at the start of a fit."""

    def configure_callbacks(self) -> Any:
        """Callbacks that belong with the module; each replaces the trainer's of its class."""
        return []

    def configure_model(self) -> None:
        """Builds layers that the constructor left out, before a checkpoint is loaded."""

    def on_validation_model_zero_grad(self) -> None:
        """Frees the gradients' memory before validation."""
        self.zero_grad()

    def on_validation_model_eval(self) -> None:
        """Switches to evaluation mode for validation."""
        self.eval()

    def on_validation_model_train(self) -> None:
        """If overridden, replaces giving each submodule back its mode after validation."""
        self.train()

    def on_test_model_eval(self) -> None:
        """Switches to evaluation mode for testing."""
        self.eval()

    def on_test_model_train(self) -> None:
        """If overridden, replaces giving each submodule back its mode after testing."""
        self.train()

    def on_predict_model_eval(self) -> None:
        """Switches to evaluation mode for prediction."""
        self.eval()

    def on_fit_start(self) -> None:
        """A fit begins, with its optimizers made."""

    def on_fit_end(self) -> None:
        """A fit ends."""

    def on_train_start(self) -> None:
        """Training begins."""

    def on_train_end(self) -> None:
        """Training ends."""

    def on_train_epoch_start(self) -> None:
        """A training epoch begins."""

    def on_train_epoch_end(self) -> None:
        """A training epoch ends."""

    def on_train_batch_start(self, batch: Any, batch_idx: int) -> None:
        """A batch is about to be trained on."""

    def on_train_batch_end(self, outputs: Any, batch: Any, batch_idx: int) -> None:
        """A batch has been trained on."""

    def on_validation_start(self) -> None:
        """Validation begins."""

    def on_validation_end(self) -> None:
        """Validation ends."""

    def on_validation_epoch_start(self) -> None:
        """A validation epoch begins."""

    def on_validation_epoch_end(self) -> None:
        """A validation epoch ends."""

    def on_validation_batch_start(
        self, batch: Any, batch_idx: int, dataloader_idx: int = 0
    ) -> None:
        """A batch is about to be validated on."""

    def on_validation_batch_end(
        self, outputs: Any, batch: Any, batch_idx: int, dataloader_idx: int = 0
    ) -> None:
        """A batch has been validated on."""

    def on_test_start(self) -> None:
        """Testing begins."""

    def on_test_end(self) -> None:
        """Testing ends."""

    def on_test_epoch_start(self) -> None:
        """A test epoch begins."""

    def on_test_epoch_end(self) -> None:
        """A test epoch ends."""

    def on_test_batch_start(self, batch: Any, batch_idx: int, dataloader_idx: int = 0) -> None:
        """A batch is about to be tested on."""

    def on_test_batch_end(
        self, outputs: Any, batch: Any, batch_idx: int, dataloader_idx: int = 0
    ) -> None:
        """A batch has been tested on."""

    def on_predict_start(self) -> None:
        """Prediction begins."""

    def on_predict_end(self) -> None:
        """Prediction ends."""

    def on_predict_epoch_start(self) -> None:
        """A prediction epoch begins."""

    def on_predict_epoch_end(self) -> None:
        """A prediction epoch ends."""

    def on_predict_batch_start(self, batch: Any, batch_idx: int, dataloader_idx: int = 0) -> None:
        """A batch is about to be predicted."""

    def on_predict_batch_end(
        self, outputs: Any, batch: Any, batch_idx: int, dataloader_idx: int = 0
    ) -> None:
        """A batch has been predicted."""

    def on_before_zero_grad(self, optimizer: Optimizer) -> None:
        """The previous update's gradients are about to be dropped."""

    def on_before_backward(self, loss: Tensor) -> None:
        """Backward is about to run from this loss."""

    def on_after_backward(self) -> None:
        """Backward has run; the gradients may be partial and may carry the loss scale."""

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        """The gradients are complete and unscaled, and not yet clipped."""

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """A checkpoint is about to be written, and may be changed."""

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """A checkpoint is about to be restored, and may be changed."""
