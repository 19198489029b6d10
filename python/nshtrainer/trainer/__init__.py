"""The trainer and its config."""

from nshtrainer.callbacks import callback_registry as callback_registry
from nshtrainer.trainer.accelerator import accelerator_registry as accelerator_registry
from nshtrainer.trainer.config import TrainerConfig as TrainerConfig
from nshtrainer.trainer.plugin import plugin_registry as plugin_registry
from nshtrainer.trainer.prediction import DistributedPredictionReader as DistributedPredictionReader
from nshtrainer.trainer.prediction import DistributedPredictionResult as DistributedPredictionResult
from nshtrainer.trainer.trainer import Trainer as Trainer
