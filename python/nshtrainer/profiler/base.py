"""The kind of config that builds a profiler."""

from __future__ import annotations

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from nshtrainer import _native
from nshtrainer._config import Config, Registry

if TYPE_CHECKING:
    from nshtrainer.trainer.config import TrainerConfig


class BaseProfilerConfig(Config, ABC):
    """The base of configs that build a profiler."""

    dirpath: Path | None = None
    """The folder, in place of `profile` in the run's folder."""
    filename: str | None = None
    """The report's name, by default `<id>_profile`; if empty, the report is printed."""

    @abstractmethod
    def create_profiler(self, trainer_config: TrainerConfig) -> Any:
        """Builds the profiler, or gives None."""

    def resolve_output(self, trainer_config: TrainerConfig) -> tuple[Path, str]:
        """`dirpath` and `filename`, with this run's defaults filled in."""
        output = _native.ProfileOutput(self.dirpath, self.filename, trainer_config._settings())
        return output.folder, output.filename

    def _needs_python(self) -> bool:
        return True


profiler_registry = Registry(BaseProfilerConfig, discriminator="name", kind="profiler")
ProfilerConfig: TypeAlias = Annotated[BaseProfilerConfig, profiler_registry]
