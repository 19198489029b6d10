"""The kind of config that builds a logger."""

from __future__ import annotations

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from typing_extensions import Self

from nshtrainer import _native
from nshtrainer._config import Config, Registry, to_tree

if TYPE_CHECKING:
    from nshtrainer.trainer.config import TrainerConfig


class LoggerConfigBase(Config, ABC):
    """The base of configs that build a logger."""

    enabled: bool = True
    """Whether the logger is built."""
    priority: int = 0
    """Loggers of higher priority come first."""
    log_dir: Path | None = None
    """The base folder, in place of `log/<name>` in the run's folder."""

    @abstractmethod
    def create_logger(self, trainer_config: TrainerConfig) -> Any:
        """Builds the logger, or gives None."""

    def disable_(self) -> Self:
        """Turns the logger off."""
        self.enabled = False
        return self

    def __bool__(self) -> bool:
        return self.enabled


class NativeLoggerConfig(LoggerConfigBase):
    """The base of configs whose logger is built in C++."""

    def create_logger(self, trainer_config: TrainerConfig) -> Any:
        return _native.create_logger(to_tree(self), trainer_config._settings())


logger_registry = Registry(LoggerConfigBase, discriminator="name", kind="logger")
LoggerConfig: TypeAlias = Annotated[LoggerConfigBase, logger_registry]
