"""Hands config classes that are defined in Python to the engine."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from nshtrainer import _native
from nshtrainer._config import to_public_tree
from nshtrainer.callbacks.base import CallbackConfigBase, CallbackWithMetadata
from nshtrainer.loggers.base import LoggerConfigBase
from nshtrainer.profiler.base import BaseProfilerConfig
from nshtrainer.trainer.accelerator import AcceleratorConfigBase
from nshtrainer.trainer.strategy import StrategyConfigBase, build_strategy

if TYPE_CHECKING:
    from nshtrainer.trainer.config import TrainerConfig


def _callbacks(config: CallbackConfigBase, owner: TrainerConfig) -> list[CallbackWithMetadata]:
    built = config.create_callbacks(owner)
    return [c if isinstance(c, CallbackWithMetadata) else config.with_metadata(c) for c in built]


_KINDS: list[tuple[type, str, Callable[[Any, TrainerConfig], Any]]] = [
    (LoggerConfigBase, "logger", lambda c, owner: c.create_logger(owner) if c.enabled else None),
    (CallbackConfigBase, "callback", _callbacks),
    (BaseProfilerConfig, "profiler", lambda c, owner: c.create_profiler(owner)),
    (StrategyConfigBase, "strategy", build_strategy),
    (AcceleratorConfigBase, "accelerator", lambda c, _: c.create_accelerator()),
]


def foreign_config(config: Any, trainer_config: TrainerConfig) -> Any:
    """What stands for the config in the engine's tree."""
    kind, build = next((kind, build) for base, kind, build in _KINDS if isinstance(config, base))
    return _foreign(kind, build, config, trainer_config)


def service_callbacks(trainer_config: TrainerConfig) -> list[Any]:
    """More items for the engine's `callbacks`: loggers that bring their own, and the Hub."""
    configs = [*(trainer_config.loggers or []), trainer_config.hf_hub]
    enabled = (config for config in configs if isinstance(config, CallbackConfigBase) and config)
    return [_foreign("callback", _callbacks, config, trainer_config) for config in enabled]


def _foreign(
    kind: str, build: Callable[[Any, TrainerConfig], Any], config: Any, trainer_config: Any
) -> Any:
    # The trainer's config may hold live callbacks, which C++ must not keep alive.
    owner: Any = weakref.ref(trainer_config)
    parts = {"kind": kind, "dump": to_public_tree(config), "build": lambda: build(config, owner())}
    return _native.Foreign(parts)
