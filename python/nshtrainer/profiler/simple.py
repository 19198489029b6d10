"""The time spent in each hook and phase."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from nshtrainer import _native
from nshtrainer._config import fields
from nshtrainer.profiler.base import BaseProfilerConfig, profiler_registry
from nshtrainer.profiler.profiler import Folder, Profiler

if TYPE_CHECKING:
    from nshtrainer.trainer.config import TrainerConfig


class SimpleProfiler(Profiler):
    """Reports the time spent in each action."""

    def __init__(
        self, dirpath: Folder = None, filename: str | None = None, extended: bool = True
    ) -> None:
        super().__init__(dirpath, filename)
        self.extended = extended
        self._times = _native.ActionTimes()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_times": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _times=_native.ActionTimes())

    def start(self, action_name: str) -> None:
        self._times.start(action_name)

    def stop(self, action_name: str) -> None:
        self._times.stop(action_name)

    def summary(self) -> str:
        return str(self._times.table(self.extended))

    def setup(self, stage: str, local_rank: int | None = None, log_dir: Folder = None) -> None:
        super().setup(stage, local_rank, log_dir)
        self._times = _native.ActionTimes()


@profiler_registry.register
class SimpleProfilerConfig(fields.SimpleProfilerConfig, BaseProfilerConfig):
    def create_profiler(self, trainer_config: TrainerConfig) -> SimpleProfiler:
        return SimpleProfiler(*self.resolve_output(trainer_config), self.extended)
