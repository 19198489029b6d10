"""What the callbacks that work through a W&B logger share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nshtrainer._output import logger

if TYPE_CHECKING:
    from nshtrainer.loggers import WandbLogger
    from nshtrainer.trainer import Trainer


def wandb_logger_for(callback: object, trainer: Trainer) -> WandbLogger | None:
    """The trainer's W&B logger, if the callback has work to do in this process."""
    from nshtrainer.loggers import WandbLogger  # It imports the callbacks.

    if trainer.fast_dev_run or not trainer.is_global_zero:
        return None
    found = next((item for item in trainer.loggers if isinstance(item, WandbLogger)), None)
    if found is None:
        logger.warning("%s does nothing without a W&B logger", type(callback).__name__)
    return found
