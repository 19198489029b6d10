"""Logging to `nshutils.ActSave`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from nshtrainer._config import fields, to_public_tree
from nshtrainer._config.optional import import_optional
from nshtrainer.loggers.base import LoggerConfigBase, logger_registry
from nshtrainer.loggers.logger import Logger

if TYPE_CHECKING:
    from nshtrainer.trainer.config import TrainerConfig


class ActSaveLogger(Logger):
    """Hands metrics and hyperparameters to ActSave, which keeps them while it is enabled."""

    def __init__(self) -> None:
        self._actsave = import_optional("nshutils", "actsave").ActSave

    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        self._actsave.save(dict(metrics))

    def log_hyperparams(self, params: Any) -> None:
        self._actsave.save({"hyperparameters": to_public_tree(params)})


@logger_registry.register
class ActSaveLoggerConfig(fields.ActSaveLoggerConfig, LoggerConfigBase):
    def _needs_python(self) -> bool:
        return True

    def create_logger(self, trainer_config: TrainerConfig) -> ActSaveLogger | None:
        return ActSaveLogger() if self.enabled else None
