"""The parts of a trainer that can be swapped out."""

from nshtrainer.checkpoint.io import CheckpointIO as CheckpointIO
from nshtrainer.trainer.plugin import environment as environment
from nshtrainer.trainer.plugin import io as io
from nshtrainer.trainer.plugin import layer_sync as layer_sync
from nshtrainer.trainer.plugin.base import PluginConfig as PluginConfig
from nshtrainer.trainer.plugin.base import PluginConfigBase as PluginConfigBase
from nshtrainer.trainer.plugin.base import plugin_registry as plugin_registry
from nshtrainer.trainer.plugin.precision import BitsandbytesPrecision as BitsandbytesPrecision
from nshtrainer.trainer.plugin.precision import Precision as Precision
