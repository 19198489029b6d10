"""The trainer's methods for checkpoints."""

import os
from collections.abc import Callable
from typing import Any

from typing_extensions import Self

from nshtrainer._adapters.callbacks import keeps_checkpoints
from nshtrainer.checkpoint.io import AsyncCheckpointIO
from nshtrainer.checkpoint.restoring import (
    CheckpointSource,
    DictUpdate,
    open_checkpoint,
    stored_config,
)
from nshtrainer.trainer.components import ComponentOwner
from nshtrainer.trainer.config import TrainerConfig
from nshtrainer.utilities.exceptions import MisconfigurationException

ConfigUpdate = Callable[[TrainerConfig], TrainerConfig] | None


class CheckpointingTrainer(ComponentOwner):
    """Saves checkpoints, and builds trainers from them."""

    @classmethod
    def hparams_cls(cls) -> type[TrainerConfig]:
        """The class of the config."""
        return TrainerConfig

    @classmethod
    def hparams_from_checkpoint(
        cls,
        checkpoint: CheckpointSource,
        /,
        strict: bool | None = None,
        *,
        update_hparams: ConfigUpdate = None,
        update_hparams_dict: DictUpdate = None,
    ) -> TrainerConfig:
        """The trainer's config in a checkpoint, updated as a dict and then as a config."""
        loaded, key = open_checkpoint(checkpoint), "trainer_hyper_parameters"
        return stored_config(
            cls.hparams_cls(), loaded, key, strict, update_hparams, update_hparams_dict
        )

    @classmethod
    def from_checkpoint(
        cls,
        checkpoint: CheckpointSource,
        strict: bool | None = None,
        *,
        update_hparams: ConfigUpdate = None,
        update_hparams_dict: DictUpdate = None,
    ) -> Self:
        """A trainer with a checkpoint's config, so with its id and folder. It loads no state."""
        return cls(
            cls.hparams_from_checkpoint(
                checkpoint,
                strict,
                update_hparams=update_hparams,
                update_hparams_dict=update_hparams_dict,
            )
        )

    def save_checkpoint(
        self,
        filepath: str | os.PathLike[str],
        weights_only: bool | None = None,
        storage_options: Any = None,
    ) -> None:
        """Writes a checkpoint and its metadata, and returns once they are complete."""
        if self._module is None:
            raise AttributeError("there is no model to save; run one, or call strategy.connect")
        if storage_options is not None:
            raise MisconfigurationException(
                "give storage options to your CheckpointIO plugin itself"
            )
        with self._lent():
            self._native.save_checkpoint(filepath, bool(weights_only))

    def remove_checkpoint(self, filepath: str | os.PathLike[str], *, metadata: bool = True) -> None:
        """Removes a checkpoint through the IO plugin and, if asked, its metadata."""
        self._native.remove_checkpoint(filepath, metadata)

    @property
    def ckpt_path(self) -> str | None:
        """The checkpoint that the latest entry point loaded."""
        path = self._native.ckpt_path
        return None if path is None else str(path)

    @property
    def checkpoint_callbacks(self) -> list[Any]:
        """The callbacks that keep top checkpoints."""
        return list(filter(keeps_checkpoints, self._callbacks))

    @property
    def checkpoint_callback(self) -> Any:
        """The first of them, or None."""
        return next(iter(self.checkpoint_callbacks), None)


def take_checkpoint_io(plugins: list[Any]) -> tuple[Any, list[Any]]:
    """The IO plugin, by default one that can load more types than C++'s, and the other plugins."""
    found = [plugin for plugin in plugins if hasattr(plugin, "save_checkpoint")]
    if len(found) > 1:
        raise MisconfigurationException("there are two checkpoint IO plugins; keep one")
    io = found[0] if found else AsyncCheckpointIO()
    return io, [plugin for plugin in plugins if plugin is not io]
