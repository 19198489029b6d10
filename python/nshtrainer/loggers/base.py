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

    def resolve_logger_dirname(self) -> str:
        """The name of this logger's folder in the run's `log` folder."""
        return str(getattr(self, "name", type(self).__name__))

    def resolve_log_dir(self, trainer_config: TrainerConfig) -> Path:
        """Creates and returns the base folder: `log_dir`, or else one in the run's folder."""
        if self.log_dir is None:
            name = f"log/{self.resolve_logger_dirname()}"
            return trainer_config.directory.resolve_subdirectory(trainer_config.id, name)
        self.log_dir.mkdir(parents=True, exist_ok=True)
        return self.log_dir

    def disable_(self) -> Self:
        """Turns the logger off."""
        self.enabled = False
        return self

    def __bool__(self) -> bool:
        return self.enabled


class NativeLoggerConfig(LoggerConfigBase):
    """The base of configs whose logger is built in C++."""

    def create_logger(self, trainer_config: TrainerConfig) -> Any:
        return self._create_native(trainer_config)

    def _create_native(self, trainer_config: TrainerConfig, **changes: Any) -> Any:
        if not self.enabled:
            return None
        tree = to_tree(self) | {"log_dir": str(self.resolve_log_dir(trainer_config)), **changes}
        return _native.create_logger(tree, trainer_config._settings())


logger_registry = Registry(LoggerConfigBase, discriminator="name", kind="logger")
LoggerConfig: TypeAlias = Annotated[LoggerConfigBase, logger_registry]
