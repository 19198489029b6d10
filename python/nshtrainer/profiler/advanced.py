"""The Python functions that each action calls."""

from __future__ import annotations

import cProfile
import io
from typing import TYPE_CHECKING, Any

from nshtrainer._config import fields
from nshtrainer.profiler.base import BaseProfilerConfig, profiler_registry
from nshtrainer.profiler.profiler import Folder, Profiler

if TYPE_CHECKING:
    from nshtrainer.trainer.config import TrainerConfig


class AdvancedProfiler(Profiler):
    """Runs cProfile for each action. A call counts towards the innermost action alone."""

    def __init__(
        self,
        dirpath: Folder = None,
        filename: str | None = None,
        line_count_restriction: float = 1.0,
    ) -> None:
        super().__init__(dirpath, filename)
        self.line_count_restriction = line_count_restriction
        self._profiles: dict[str, cProfile.Profile] = {}
        self._running: list[str] = []

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_profiles": {}, "_running": []}

    def start(self, action_name: str) -> None:
        if self._running:
            self._profiles[self._running[-1]].disable()
        if action_name not in self._profiles:
            self._profiles[action_name] = cProfile.Profile()
        self._running.append(action_name)
        self._profiles[action_name].enable()

    def stop(self, action_name: str) -> None:
        if action_name not in self._running:
            raise ValueError(f'cannot stop the action "{action_name}"; it is not running')
        self._profiles[self._running[-1]].disable()
        del self._running[~self._running[::-1].index(action_name)]
        if self._running:
            self._profiles[self._running[-1]].enable()

    def summary(self) -> str:
        import pstats

        text = io.StringIO()
        limit = self.line_count_restriction
        all_stats: dict[str, Any] = {
            action: pstats.Stats(profile, stream=text) for action, profile in self._profiles.items()
        }
        for action, stats in sorted(all_stats.items(), key=lambda item: -item[1].total_tt):
            # "~" stands for built-in functions, such as the one that turns cProfile off.
            if any(file not in (__file__, "~") for file, _, _ in stats.stats):
                text.write(f"Action: {action}\n")
                stats.strip_dirs().sort_stats("cumulative")
                stats.print_stats(None if limit == 1 else limit if limit < 1 else int(limit))
        return text.getvalue().rstrip()

    def setup(self, stage: str, local_rank: int | None = None, log_dir: Folder = None) -> None:
        super().setup(stage, local_rank, log_dir)
        self.teardown(stage)
        self._profiles.clear()

    def teardown(self, stage: str | None) -> None:
        while self._running:
            self.stop(self._running[-1])


@profiler_registry.register
class AdvancedProfilerConfig(fields.AdvancedProfilerConfig, BaseProfilerConfig):
    def create_profiler(self, trainer_config: TrainerConfig) -> AdvancedProfiler:
        return AdvancedProfiler(*self.resolve_output(trainer_config), self.line_count_restriction)
