"""The bases of users' data modules."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from nshtrainer.model.hooks import DataHooks
from nshtrainer.model.hparams import HyperparametersMixin
from nshtrainer.model.mixins.configured import Configured, H

if TYPE_CHECKING:
    from nshtrainer.trainer.trainer import Trainer


class LightningDataModule(HyperparametersMixin, DataHooks):
    """A run's data, kept apart from its model."""

    trainer: Trainer | None = None
    _key_prefix = "datamodule_"

    def state_dict(self) -> dict[str, Any]:
        """What a checkpoint should hold."""
        return {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Restores what `state_dict` gave."""

    def on_exception(self, exception: BaseException) -> None:
        """An entry point is failing."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "trainer"}


class LightningDataModuleBase(Configured[H], LightningDataModule):
    """A `LightningDataModule` whose hyperparameters are one validated object."""

    @property
    def _trainer(self) -> Trainer | None:  # type: ignore[override]
        return self.trainer
