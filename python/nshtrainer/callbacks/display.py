"""The callbacks that show a run on the console."""

from nshtrainer import _native
from nshtrainer.callbacks.native import NativeCallback


class ProgressBar(NativeCallback, native="ProgressBar"):
    """Shows progress, rate, time left and metrics; in a log file, a plain line now and then."""

    def __init__(self) -> None:
        super().__init__(_native.progress_bar())


class ModelSummary(NativeCallback, native="ModelSummary"):
    """Prints the module's children and their parameters when a fit starts."""

    def __init__(self) -> None:
        super().__init__(_native.model_summary())
