"""Logging to `nshutils.ActSave`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from nshtrainer._config import fields, to_public_tree
from nshtrainer._config.optional import import_optional
from nshtrainer.loggers.base import LoggerConfigBase, logger_registry
from nshtrainer.loggers.logger import Logger
from nshtrainer.utilities.rank_zero import rank_zero_only

if TYPE_CHECKING:
    from nshtrainer.trainer.config import TrainerConfig


class ActSaveLogger(Logger):
    """Hands metrics and hyperparameters to ActSave, which keeps them while it is enabled."""

    def __init__(self) -> None:
        import_optional("nshutils", "actsave")

    @rank_zero_only
    def _save(self, values: dict[str, Any]) -> None:
        import_optional("nshutils", "actsave").ActSave.save(values)

    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        self._save(dict(metrics))

    def log_hyperparams(self, params: Any) -> None:
        self._save({"hyperparameters": to_public_tree(params)})


@logger_registry.register
class ActSaveLoggerConfig(fields.ActSaveLoggerConfig, LoggerConfigBase):
    def _needs_python(self) -> bool:
        return True

    def create_logger(self, trainer_config: TrainerConfig) -> ActSaveLogger | None:
        return ActSaveLogger() if self.enabled else None
