"""Operators and traces, from `torch.profiler`."""

from __future__ import annotations

import contextlib
import inspect
import warnings
from typing import TYPE_CHECKING, Any

import torch
from torch.nn.modules import module as module_hooks
from torch.profiler import ProfilerAction

from nshtrainer import _native
from nshtrainer._config import fields
from nshtrainer.profiler.base import BaseProfilerConfig, profiler_registry
from nshtrainer.profiler.profiler import Folder, Profiler

if TYPE_CHECKING:
    from nshtrainer.trainer.config import TrainerConfig


def _default_schedule(batch: int) -> ProfilerAction:
    """The warm-up is recorded too, so that a run that is no longer still gets a report."""
    if batch + 1 in (_native.PROFILE_WARM_UP, _native.PROFILE_END):
        return ProfilerAction.RECORD_AND_SAVE
    return ProfilerAction.RECORD if batch < _native.PROFILE_END else ProfilerAction.NONE


class PyTorchProfiler(Profiler):
    """Records the operators of the third to fifth batches, or of those that a `schedule` picks.

    `profiler_kwargs` go to `torch.profiler.profile`. The table is of the last recording.
    """

    def __init__(
        self,
        dirpath: Folder = None,
        filename: str | None = None,
        group_by_input_shapes: bool = False,
        emit_nvtx: bool = False,
        export_to_chrome: bool = True,
        row_limit: int = 20,
        sort_by_key: str | None = None,
        record_module_names: bool = True,
        table_kwargs: dict[str, Any] | None = None,
        **profiler_kwargs: Any,
    ) -> None:
        super().__init__(dirpath, filename)
        self._by_shapes, self._emit_nvtx = group_by_input_shapes, emit_nvtx
        self._export, self._name_modules = export_to_chrome, record_module_names
        default_key = "device_time_total" if torch.cuda.is_available() else "cpu_time_total"
        self._table_options = {"sort_by": sort_by_key or default_key, "row_limit": row_limit}
        self._table_options.update(table_kwargs or {})
        self._options: dict[str, Any] = {"record_shapes": group_by_input_shapes} | profiler_kwargs
        self._check_options()
        self._batch_start: str | None = None
        self._torch: Any = None
        self._ranges: list[tuple[str, Any]] = []
        self._cleanup = contextlib.ExitStack()
        self._table = ""

    def setup(self, stage: str, local_rank: int | None = None, log_dir: Folder = None) -> None:
        super().setup(stage, local_rank, log_dir)
        self._batch_start, self._table = self._entry().batch_start_action, ""

    def start(self, action_name: str) -> None:
        if action_name == self._batch_start:
            self._start_batch()
        if self._torch is not None:
            self._ranges.append((action_name, torch.profiler.record_function(action_name)))
            self._ranges[-1][1].__enter__()

    def stop(self, action_name: str) -> None:
        for index in reversed(range(len(self._ranges))):
            if self._ranges[index][0] == action_name:
                self._ranges.pop(index)[1].__exit__(None, None, None)
                return

    def summary(self) -> str:
        return self._table

    def describe(self) -> None:
        self._end()
        super().describe()

    def _check_options(self) -> None:
        """A mistake shows now, and not after the run."""
        inspect.signature(torch.profiler.profile).bind(**self._options)
        inspect.signature(torch.autograd.profiler_util.EventList.table).bind(
            0, **self._table_options
        )
        key = str(self._table_options["sort_by"])
        if not hasattr(
            torch.autograd.profiler_util.FunctionEventAvg(), key.replace("cuda", "device")
        ):
            raise ValueError(f'cannot sort by "{key}"; try cpu_time_total or self_cpu_time_total')
        if self._emit_nvtx and not torch.cuda.is_available():
            raise ValueError("emit_nvtx needs a CUDA device")

    def _start_batch(self) -> None:
        if self._torch is None:
            self._begin()
        elif not self._emit_nvtx:
            self._close_ranges()
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*clears events at the end of each cycle")
                self._torch.step()
            if "schedule" not in self._options and self._torch.step_num == _native.PROFILE_END:
                self._end()

    def _begin(self) -> None:
        options: Any = {
            "schedule": _default_schedule,
            **self._options,
            "on_trace_ready": self._save,
        }
        nvtx: Any = torch.autograd.profiler.emit_nvtx
        self._torch = self._cleanup.enter_context(
            nvtx(record_shapes=options["record_shapes"])
            if self._emit_nvtx
            else torch.profiler.profile(**options)
        )
        if self._name_modules:
            before = module_hooks.register_module_forward_pre_hook(
                lambda module, _: self.start(f"nn.Module: {type(module).__name__}")
            )
            after = module_hooks.register_module_forward_hook(
                lambda module, *_: self.stop(f"nn.Module: {type(module).__name__}")
            )
            self._cleanup.callback(before.remove)
            self._cleanup.callback(after.remove)

    def _close_ranges(self) -> None:
        """A range points into its recording, and so must end first."""
        while self._ranges:
            self.stop(self._ranges[-1][0])

    def _end(self) -> None:
        self._close_ranges()
        self._batch_start = self._torch = None
        self._cleanup.close()

    def _save(self, recording: Any) -> None:
        averages = recording.key_averages(group_by_input_shape=self._by_shapes)
        self._table = averages.table(**self._table_options)
        if handler := self._options.get("on_trace_ready"):
            handler(recording)
        elif self._export:
            step = f".{recording.step_num}" if "schedule" in self._options else ""
            path = self._output().path(self._entry(), f"{step}.pt.trace.json")
            recording.export_chrome_trace(str(path))


@profiler_registry.register
class PyTorchProfilerConfig(fields.PyTorchProfilerConfig, BaseProfilerConfig):
    def create_profiler(self, trainer_config: TrainerConfig) -> PyTorchProfiler:
        return PyTorchProfiler(
            *self.resolve_output(trainer_config),
            self.group_by_input_shapes,
            self.emit_nvtx,
            self.export_to_chrome,
            self.row_limit,
            self.sort_by_key,
            self.record_module_names,
            self.table_kwargs,
            **self.additional_profiler_kwargs,
        )
