"""A training framework for PyTorch, with its engine in C++."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from nshtrainer import (
    _torch_check,  # noqa: F401  # isort: split
    callbacks,
    configs,
    data,
    loggers,
    metrics,
    model,
    profiler,
    strategies,
    trainer,
    util,
    utilities,
)
from nshtrainer._build_info import VERSION as __version__
from nshtrainer._config import MISSING, AllowMissing, Config, Registry
from nshtrainer._config.command_line import parse_command_line
from nshtrainer.callbacks import Callback
from nshtrainer.data import LightningDataModule, LightningDataModuleBase
from nshtrainer.metrics import MetricConfig
from nshtrainer.model import LightningModule, LightningModuleBase
from nshtrainer.trainer import Trainer, TrainerConfig
from nshtrainer.util.seed import seed_everything

if TYPE_CHECKING:
    from nshtrainer import checkpoint, config, lr_scheduler, nn, optimizer, plugins, profilers

__all__ = [
    "MISSING",
    "AllowMissing",
    "Callback",
    "Config",
    "LightningDataModule",
    "LightningDataModuleBase",
    "LightningModule",
    "LightningModuleBase",
    "MetricConfig",
    "Registry",
    "Trainer",
    "TrainerConfig",
    "__version__",
    "callbacks",
    "checkpoint",
    "config",
    "configs",
    "data",
    "loggers",
    "lr_scheduler",
    "metrics",
    "model",
    "nn",
    "optimizer",
    "parse_command_line",
    "plugins",
    "profiler",
    "profilers",
    "seed_everything",
    "strategies",
    "trainer",
    "util",
    "utilities",
]


def __getattr__(name: str) -> ModuleType:
    """Loads, on first use, the modules that a trainer does not need."""
    if name == "pytorch":  # Scripts with `import lightning as L` write `L.pytorch.callbacks`.
        return importlib.import_module(__name__)
    if name in __all__:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
