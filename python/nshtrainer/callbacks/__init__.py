"""Callbacks and their configs."""

from nshtrainer.callbacks.actsave import ActSaveCallback as ActSaveCallback
from nshtrainer.callbacks.actsave import ActSaveConfig as ActSaveConfig
from nshtrainer.callbacks.base import CallbackConfig as CallbackConfig
from nshtrainer.callbacks.base import CallbackConfigBase as CallbackConfigBase
from nshtrainer.callbacks.base import callback_registry as callback_registry
from nshtrainer.callbacks.callback import Callback as Callback
from nshtrainer.callbacks.checkpoint import (
    BaseCheckpointCallbackConfig as BaseCheckpointCallbackConfig,
)
from nshtrainer.callbacks.checkpoint import BestCheckpointCallback as BestCheckpointCallback
from nshtrainer.callbacks.checkpoint import (
    BestCheckpointCallbackConfig as BestCheckpointCallbackConfig,
)
from nshtrainer.callbacks.checkpoint import CheckpointBase as CheckpointBase
from nshtrainer.callbacks.checkpoint import LastCheckpointCallback as LastCheckpointCallback
from nshtrainer.callbacks.checkpoint import (
    LastCheckpointCallbackConfig as LastCheckpointCallbackConfig,
)
from nshtrainer.callbacks.checkpoint import ModelCheckpoint as ModelCheckpoint
from nshtrainer.callbacks.checkpoint import (
    OnExceptionCheckpointCallback as OnExceptionCheckpointCallback,
)
from nshtrainer.callbacks.checkpoint import (
    OnExceptionCheckpointCallbackConfig as OnExceptionCheckpointCallbackConfig,
)
from nshtrainer.callbacks.debug_flag import DebugFlagCallback as DebugFlagCallback
from nshtrainer.callbacks.debug_flag import DebugFlagCallbackConfig as DebugFlagCallbackConfig
from nshtrainer.callbacks.directory_setup import DirectorySetupCallback as DirectorySetupCallback
from nshtrainer.callbacks.directory_setup import (
    DirectorySetupCallbackConfig as DirectorySetupCallbackConfig,
)
from nshtrainer.callbacks.display import ModelSummary as ModelSummary
from nshtrainer.callbacks.display import ProgressBar as ProgressBar
from nshtrainer.callbacks.display import RichModelSummary as RichModelSummary
from nshtrainer.callbacks.display import RichProgressBar as RichProgressBar
from nshtrainer.callbacks.display import TQDMProgressBar as TQDMProgressBar
from nshtrainer.callbacks.distributed_prediction_writer import (
    DistributedPredictionWriter as DistributedPredictionWriter,
)
from nshtrainer.callbacks.distributed_prediction_writer import (
    DistributedPredictionWriterConfig as DistributedPredictionWriterConfig,
)
from nshtrainer.callbacks.early_stopping import EarlyStopping as EarlyStopping
from nshtrainer.callbacks.early_stopping import EarlyStoppingCallback as EarlyStoppingCallback
from nshtrainer.callbacks.early_stopping import (
    EarlyStoppingCallbackConfig as EarlyStoppingCallbackConfig,
)
from nshtrainer.callbacks.ema import EMACallback as EMACallback
from nshtrainer.callbacks.ema import EMACallbackConfig as EMACallbackConfig
from nshtrainer.callbacks.finite_checks import FiniteChecksCallback as FiniteChecksCallback
from nshtrainer.callbacks.finite_checks import (
    FiniteChecksCallbackConfig as FiniteChecksCallbackConfig,
)
from nshtrainer.callbacks.gradient_skipping import (
    GradientSkippingCallback as GradientSkippingCallback,
)
from nshtrainer.callbacks.gradient_skipping import (
    GradientSkippingCallbackConfig as GradientSkippingCallbackConfig,
)
from nshtrainer.callbacks.interval import EpochIntervalCallback as EpochIntervalCallback
from nshtrainer.callbacks.interval import IntervalCallback as IntervalCallback
from nshtrainer.callbacks.interval import StepIntervalCallback as StepIntervalCallback
from nshtrainer.callbacks.log_epoch import LogEpochCallback as LogEpochCallback
from nshtrainer.callbacks.log_epoch import LogEpochCallbackConfig as LogEpochCallbackConfig
from nshtrainer.callbacks.lr_monitor import LearningRateMonitor as LearningRateMonitor
from nshtrainer.callbacks.lr_monitor import LearningRateMonitorConfig as LearningRateMonitorConfig
from nshtrainer.callbacks.metric_validation import (
    MetricValidationCallback as MetricValidationCallback,
)
from nshtrainer.callbacks.metric_validation import (
    MetricValidationCallbackConfig as MetricValidationCallbackConfig,
)
from nshtrainer.callbacks.norm_logging import NormLoggingCallback as NormLoggingCallback
from nshtrainer.callbacks.norm_logging import NormLoggingCallbackConfig as NormLoggingCallbackConfig
from nshtrainer.callbacks.prediction_writer import BasePredictionWriter as BasePredictionWriter
from nshtrainer.callbacks.print_table import PrintTableMetricsCallback as PrintTableMetricsCallback
from nshtrainer.callbacks.print_table import (
    PrintTableMetricsCallbackConfig as PrintTableMetricsCallbackConfig,
)
from nshtrainer.callbacks.rlp_sanity_checks import (
    RLPSanityChecksCallback as RLPSanityChecksCallback,
)
from nshtrainer.callbacks.rlp_sanity_checks import (
    RLPSanityChecksCallbackConfig as RLPSanityChecksCallbackConfig,
)
from nshtrainer.callbacks.shared_parameters import (
    SharedParametersCallback as SharedParametersCallback,
)
from nshtrainer.callbacks.shared_parameters import (
    SharedParametersCallbackConfig as SharedParametersCallbackConfig,
)
from nshtrainer.callbacks.throughput import ThroughputMonitor as ThroughputMonitor
from nshtrainer.callbacks.throughput import ThroughputMonitorConfig as ThroughputMonitorConfig
from nshtrainer.callbacks.timer import EpochTimerCallback as EpochTimerCallback
from nshtrainer.callbacks.timer import EpochTimerCallbackConfig as EpochTimerCallbackConfig
from nshtrainer.callbacks.wandb_upload_code import (
    WandbUploadCodeCallback as WandbUploadCodeCallback,
)
from nshtrainer.callbacks.wandb_upload_code import (
    WandbUploadCodeCallbackConfig as WandbUploadCodeCallbackConfig,
)
from nshtrainer.callbacks.wandb_watch import WandbWatchCallback as WandbWatchCallback
from nshtrainer.callbacks.wandb_watch import WandbWatchCallbackConfig as WandbWatchCallbackConfig
