"""Callbacks and their configs."""

from nshtrainer.callbacks.base import CallbackConfig as CallbackConfig
from nshtrainer.callbacks.base import CallbackConfigBase as CallbackConfigBase
from nshtrainer.callbacks.base import callback_registry as callback_registry
from nshtrainer.callbacks.callback import Callback as Callback
from nshtrainer.callbacks.display import ModelSummary as ModelSummary
from nshtrainer.callbacks.display import ProgressBar as ProgressBar
from nshtrainer.callbacks.display import RichModelSummary as RichModelSummary
from nshtrainer.callbacks.display import RichProgressBar as RichProgressBar
from nshtrainer.callbacks.display import TQDMProgressBar as TQDMProgressBar
from nshtrainer.callbacks.interval import EpochIntervalCallback as EpochIntervalCallback
from nshtrainer.callbacks.interval import IntervalCallback as IntervalCallback
from nshtrainer.callbacks.interval import StepIntervalCallback as StepIntervalCallback
