"""Saving activations through `nshutils.ActSave`."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nshtrainer._config import fields
from nshtrainer._config.optional import import_optional
from nshtrainer.callbacks.base import NativeCallbackConfig, callback_registry
from nshtrainer.callbacks.callback import Callback
from nshtrainer.utilities.exceptions import MisconfigurationException

if TYPE_CHECKING:
    from nshtrainer.trainer.config import TrainerConfig


def _actsave() -> Any:
    return import_optional("nshutils", "actsave").ActSave


def _entering(label: str) -> Callable[..., None]:
    def hook(self: ActSaveCallback, trainer: Any, pl_module: Any) -> None:
        self._enter(_actsave().context(label))

    return hook


def _leave(self: ActSaveCallback, trainer: Any, pl_module: Any) -> None:
    self._open.pop().close()


class ActSaveCallback(Callback):
    """Keeps ActSave enabled, with each epoch in a context named after its stage."""

    def __init__(self, config: ActSaveConfig) -> None:
        self.config = config
        _actsave()
        self._open: list[contextlib.ExitStack] = []

    def setup(self, trainer: Any, pl_module: Any, stage: str) -> None:
        if not self.config.enabled:
            return
        if trainer.world_size > 1:
            raise MisconfigurationException("nshutils' ActSave works in one process; set devices=1")
        run = trainer.hparams
        folder = self.config.save_dir or run.directory.resolve_subdirectory(run.id, "activation")
        self._enter(_actsave().enabled(Path(folder)))

    def teardown(self, trainer: Any, pl_module: Any, stage: str) -> None:
        self._close_all()

    def on_exception(self, trainer: Any, pl_module: Any, exception: BaseException) -> None:
        self._close_all()

    on_train_epoch_start = _entering("train")
    on_validation_epoch_start = _entering("validation")
    on_test_epoch_start = _entering("test")
    on_predict_epoch_start = _entering("predict")
    on_train_epoch_end = on_validation_epoch_end = on_test_epoch_end = on_predict_epoch_end = _leave

    def _enter(self, context: Any) -> None:
        stack = contextlib.ExitStack()
        stack.enter_context(context)
        self._open.append(stack)

    def _close_all(self) -> None:
        while self._open:
            self._open.pop().close()


@callback_registry.register
class ActSaveConfig(fields.ActSaveConfig, NativeCallbackConfig):
    def _needs_python(self) -> bool:
        return True

    def create_callbacks(self, trainer_config: TrainerConfig) -> Iterable[ActSaveCallback]:
        return [ActSaveCallback(self)] if self.enabled else []
