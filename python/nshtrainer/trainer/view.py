"""What hooks read from a trainer."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Generic, TypeVar

from nshtrainer.trainer.ranks import Strategy
from nshtrainer.trainer.write_through import MetricView
from nshtrainer.utilities.exceptions import MisconfigurationException

_T = TypeVar("_T")


class _Forwarded(Generic[_T]):
    """An attribute that lives on the object that the trainer has under the name `holder`."""

    def __init__(self, holder: str = "_native") -> None:
        self._holder = holder

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, trainer: Any, owner: type | None = None) -> _T:
        found: Any = (
            self if trainer is None else getattr(getattr(trainer, self._holder), self._name)
        )
        return found  # type: ignore[no-any-return]

    def __set__(self, trainer: Any, value: _T) -> None:
        setattr(getattr(trainer, self._holder), self._name, value)


class _Interval(_Forwarded[_T]):
    """A count in the schedule that the loop divides by."""

    def __init__(self) -> None:
        super().__init__("_schedule")

    def __set__(self, trainer: Any, value: _T) -> None:
        if isinstance(value, int) and value < 1:
            raise MisconfigurationException(f"{self._name} must be 1 or more, not {value}")
        super().__set__(trainer, value)


def _limit(stage: str) -> Any:
    return property(
        lambda self: self._schedule.limit(stage),
        lambda self, limit: self._schedule.set_limit(stage, limit),
    )


def _in_stage(stage: str) -> Any:
    return property(lambda self: self._native.stage == stage and not self.sanity_checking)


def _batch_counts(stage: str) -> Any:
    return property(
        lambda self: [math.inf if n is None else n for n in self._native.batch_counts(stage)]
    )


@dataclass(frozen=True)
class TimeInfo:
    """A moment by the wall clock and by `time.monotonic`."""

    datetime: datetime
    monotonic: float


@dataclass(frozen=True)
class TrainerState:
    """The entry point, the loop that is running, and how the entry point stands."""

    fn: str | None
    stage: str | None
    status: str

    @property
    def finished(self) -> bool:
        """Whether the entry point has ended without an error."""
        return self.status == "finished"


class TrainerView:
    """The engine's counters, limits and metrics under Lightning's names."""

    def __init__(self, native: Any) -> None:
        self._native = native
        self._schedule = native.schedule
        self._metric_log = native.metrics
        self._status = "initializing"
        self.strategy = Strategy.of(native)

    # What a script may have assigned since the config was read.
    _ADJUSTABLE = (
        *("max_epochs", "max_steps", "min_epochs", "min_steps", "debug", "should_stop"),
        *("val_check_interval", "check_val_every_n_epoch", "num_sanity_val_steps"),
        *("log_every_n_steps", "accumulate_grad_batches", "reload_dataloaders_every_n_epochs"),
        *(f"limit_{stage}_batches" for stage in ("train", "val", "test", "predict")),
    )

    global_step = _Forwarded[int]()
    current_epoch = _Forwarded[int]()
    sanity_checking = _Forwarded[bool]()
    is_last_batch = _Forwarded[bool]()
    precision = _Forwarded[str]()
    should_stop = _Forwarded[bool]()
    debug = _Forwarded[bool]()

    min_epochs = _Forwarded[int]("_schedule")
    min_steps = _Forwarded[int]("_schedule")
    val_check_interval = _Forwarded[Any]("_schedule")
    check_val_every_n_epoch = _Interval[int | None]()
    num_sanity_val_steps = _Forwarded[int]("_schedule")
    log_every_n_steps = _Forwarded[int]("_schedule")
    accumulate_grad_batches = _Interval[int]()
    reload_dataloaders_every_n_epochs = _Forwarded[int]("_schedule")
    limit_train_batches = _limit("train")
    limit_val_batches = _limit("validate")
    limit_test_batches = _limit("test")
    limit_predict_batches = _limit("predict")

    global_rank = _Forwarded[int]("strategy")
    local_rank = _Forwarded[int]("strategy")
    node_rank = _Forwarded[int]("strategy")
    world_size = _Forwarded[int]("strategy")
    is_global_zero = _Forwarded[bool]("strategy")
    num_nodes = _Forwarded[int]("strategy")

    training = _in_stage("train")
    validating = _in_stage("validate")
    testing = _in_stage("test")
    predicting = _in_stage("predict")

    num_val_batches = _batch_counts("validate")
    num_test_batches = _batch_counts("test")
    num_predict_batches = _batch_counts("predict")

    @property
    def num_devices(self) -> int:
        """The ranks on each machine."""
        return self.world_size // self.num_nodes

    @property
    def num_training_batches(self) -> int | float:
        """The batches in a training epoch; infinite if that is unknown."""
        return next(iter(self._native.batch_counts("train")), None) or math.inf

    @property
    def max_epochs(self) -> int:
        """The epochs to train, or -1 for no limit."""
        return -1 if self._schedule.max_epochs is None else int(self._schedule.max_epochs)

    @max_epochs.setter
    def max_epochs(self, epochs: int) -> None:
        self._schedule.max_epochs = None if epochs < 0 else epochs

    @property
    def max_steps(self) -> int:
        """The optimizer steps to take, or -1 for no limit."""
        return -1 if self._schedule.max_steps is None else int(self._schedule.max_steps)

    @max_steps.setter
    def max_steps(self, steps: int) -> None:
        self._schedule.max_steps = None if steps < 0 else steps

    @property
    def estimated_stepping_batches(self) -> int | float:
        """The updates that the whole fit will take; infinite if it has no known end."""
        updates: int | None = self._native.estimated_stepping_batches()
        return math.inf if updates is None else updates

    @property
    def updates_per_epoch(self) -> int | None:
        """The updates in one epoch, or None if the training loader has no length."""
        updates: int | None = self._native.updates_per_epoch()
        return updates

    @property
    def val_check_batch(self) -> int | float:
        """The training batches between validations; infinite if that is not a fixed number."""
        interval = self.val_check_interval
        if isinstance(interval, int):
            return interval
        if isinstance(interval, str) or self.updates_per_epoch is None:
            return math.inf
        return max(1, int(self.num_training_batches * interval))

    @property
    def gradient_clip_val(self) -> float | None:
        """The limit on gradients, if there is one."""
        limit: float | None = self._schedule.clipping[0]
        return limit

    @property
    def gradient_clip_algorithm(self) -> str | None:
        """How gradients are clipped, if they are."""
        algorithm: str | None = self._schedule.clipping[1]
        return algorithm

    @property
    def callback_metrics(self) -> MetricView:
        """The latest value of each metric."""
        return MetricView(self._metric_log, "callback")

    @property
    def logged_metrics(self) -> MetricView:
        """The latest value of each metric that goes to the loggers."""
        return MetricView(self._metric_log, "logged")

    @property
    def progress_bar_metrics(self) -> dict[str, float]:
        """The latest value of each metric that the progress bar shows."""
        return {name: float(v) for name, v in self._metric_log.tensors("progress_bar").items()}

    @property
    def state(self) -> TrainerState:
        """Which entry point and loop are running."""
        stage = "sanity_check" if self.sanity_checking else self._native.stage
        return TrainerState(self._native.entry, stage, self._status)

    @property
    def interrupted(self) -> bool:
        """Whether the last entry point ended with an error or a signal."""
        return self._status == "interrupted"

    def start_time(self, stage: str | None = None) -> TimeInfo | None:
        """When the stage last started; by default, the stage of the latest entry point."""
        return _time_info(self._times(stage)[0])

    def end_time(self, stage: str | None = None) -> TimeInfo | None:
        """When the stage last ended, or None while it runs."""
        return _time_info(self._times(stage)[1])

    def time_elapsed(self, stage: str | None = None) -> timedelta:
        """The stage's latest running time, plus what a checkpoint restored."""
        return timedelta(seconds=self._times(stage)[2])

    def _times(self, stage: str | None) -> Any:
        stage = stage or self._native.entry
        if stage is None:
            raise ValueError("no entry point has run yet; name a stage")
        return self._native.times("train" if stage == "fit" else stage)


def _time_info(moment: list[float] | None) -> TimeInfo | None:
    return TimeInfo(datetime.fromtimestamp(moment[0]), moment[1]) if moment else None
