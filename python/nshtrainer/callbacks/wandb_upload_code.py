"""Sending nshrunner's snapshot of the code to W&B."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from nshtrainer._config import fields
from nshtrainer._services import only_warn
from nshtrainer.callbacks.base import ServiceCallbackConfig, callback_registry
from nshtrainer.callbacks.callback import Callback
from nshtrainer.callbacks.wandb_base import wandb_logger_for
from nshtrainer.util.code_upload import get_code_dir

if TYPE_CHECKING:
    from nshtrainer.trainer import Trainer, TrainerConfig


@callback_registry.register
class WandbUploadCodeCallbackConfig(fields.WandbUploadCodeCallbackConfig, ServiceCallbackConfig):
    def create_callbacks(self, trainer_config: TrainerConfig) -> Iterator[Callback]:
        if self.enabled:
            yield WandbUploadCodeCallback(self)


class WandbUploadCodeCallback(Callback):
    """Sends the Python files of the snapshot, if there is one, as each entry point begins."""

    def __init__(self, config: WandbUploadCodeCallbackConfig) -> None:
        self.config = config

    def setup(self, trainer: Trainer, pl_module: Any, stage: str) -> None:
        logger = wandb_logger_for(self, trainer)
        if logger is not None and (folder := get_code_dir()) is not None:
            with only_warn("upload the code to W&B"):
                logger.experiment.log_code(str(folder))
