"""The config that a trainer keeps for itself."""

import copy
from collections.abc import Mapping
from typing import Any

from nshtrainer._adapters.callbacks import keeps_checkpoints
from nshtrainer.callbacks.checkpoint import BestCheckpointCallbackConfig
from nshtrainer.trainer.config import TrainerConfig
from nshtrainer.trainer.keywords import LiveObjects


def private_copy(cls: type[TrainerConfig], config: Any) -> TrainerConfig:
    """A validated copy of a config, or a new one from a mapping or from nothing."""
    if isinstance(config, TrainerConfig):
        # Live objects among the keywords are the user's own, and must stay so.
        keywords = [*config.lightning_kwargs.values(), *config.additional_lightning_kwargs.values()]
        shared = {id(value): value for value in keywords}
        return type(config).model_validate(copy.deepcopy(config, shared))
    if config is None or isinstance(config, Mapping):
        return cls.model_validate(dict(config or {}))
    raise ValueError(f"expected a TrainerConfig or a mapping, got {type(config).__name__}")


def follow_lightning(config: TrainerConfig, live: LiveObjects) -> None:
    """Gives keywords the effects that a script with no config expects of them."""
    for extra in ("lr_monitor", "log_epoch", "reduce_lr_on_plateau_sanity_checking"):
        if extra not in config.model_fields_set:
            setattr(config, extra, None)
    saving = config.checkpoint_saving
    if any(map(keeps_checkpoints, live.callbacks)):
        saving.enabled = False
    elif config.primary_metric is None:
        saving.checkpoint_callbacks = [
            c
            for c in saving.checkpoint_callbacks
            if not isinstance(c, BestCheckpointCallbackConfig)
        ]
    if live.logger and config.loggers is None:
        config.loggers = []
    if config.default_root_dir is not None and config.directory.project_root is None:
        config.directory.project_root = config.default_root_dir
