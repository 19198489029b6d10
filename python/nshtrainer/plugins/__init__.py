"""The plugins, where Lightning's scripts look for them."""

from nshtrainer.checkpoint.io import AsyncCheckpointIO as AsyncCheckpointIO
from nshtrainer.checkpoint.io import CheckpointIO as CheckpointIO
from nshtrainer.checkpoint.io import TorchCheckpointIO as TorchCheckpointIO
from nshtrainer.plugins import environments as environments
from nshtrainer.plugins.environments import ClusterEnvironment as ClusterEnvironment
from nshtrainer.trainer.plugin import BitsandbytesPrecision as BitsandbytesPrecision
from nshtrainer.trainer.plugin import Precision as Precision
