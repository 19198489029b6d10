"""The callbacks that show a run on the console."""

from typing import Any

from nshtrainer import _native
from nshtrainer.callbacks.native import NativeCallback

_LIGHTNING_EXTENSION_POINTS = (
    "configure_columns",
    "get_metrics",
    "summarize",
    *(f"init_{loop}_tqdm" for loop in ("sanity", "train", "validation", "test", "predict")),
)


class _Display(NativeCallback):
    def __init_subclass__(cls, native: str | None = None) -> None:
        super().__init_subclass__(native)
        for name in _LIGHTNING_EXTENSION_POINTS:
            if name in vars(cls):
                raise TypeError(
                    f"{cls.__name__}.{name} would never be called, since the engine draws the "
                    "output; pick the bar's metrics with log(..., prog_bar=True), or turn the "
                    "output off and print from a Callback"
                )


class ProgressBar(_Display, native="ProgressBar"):
    """Shows progress, rate, time left and metrics; in a log file, a plain line now and then.

    It redraws at most every `refresh_rate` batches, and 0 hides it. With `leave`, even epochs that
    pass in a blink each keep their line.
    """

    _options = (1, False)

    def __init__(self, refresh_rate: int = 1, *, leave: bool = False, **looks: Any) -> None:
        if given := [name for name, value in looks.items() if value]:
            raise TypeError(
                f"{type(self).__name__} takes only refresh_rate and leave, since the engine draws "
                f"the bar and not tqdm or rich; remove {', '.join(given)}"
            )
        self._options = (refresh_rate, leave)
        super().__init__(self._build(None))

    def _build(self, recipe: Any) -> Any:
        return _native.progress_bar(*self._options)


class TQDMProgressBar(ProgressBar):
    """Lightning's name for the progress bar."""


class RichProgressBar(ProgressBar):
    """Lightning's other name for the progress bar."""


class ModelSummary(_Display, native="ModelSummary"):
    """Prints the module's layers when a fit starts: `max_depth` levels, -1 for all, 0 for none."""

    _max_depth = 1

    def __init__(self, max_depth: int = 1) -> None:
        self._max_depth = max_depth
        super().__init__(self._build(None))

    def _build(self, recipe: Any) -> Any:
        return _native.model_summary(self._max_depth)


class RichModelSummary(ModelSummary):
    """Lightning's other name for the model summary."""
