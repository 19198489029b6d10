"""Lightning's `Trainer` keywords: plain data becomes config fields, and live objects go beside."""

from __future__ import annotations

import inspect
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from nshtrainer._adapters.callbacks import checked_callback
from nshtrainer._config import Config
from nshtrainer._config.native_tree import format_duration

if TYPE_CHECKING:
    from nshtrainer.trainer.config import TrainerConfig

_LIVE_KEYWORDS = ("callbacks", "logger", "plugins")


@dataclass
class LiveObjects:
    """The objects given by keyword, which add to those that the config builds."""

    callbacks: list[Any] = field(default_factory=list)
    logger: list[Any] = field(default_factory=list)
    plugins: list[Any] = field(default_factory=list)
    profiler: Any = None


def plain_keywords(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords that are plain data, in the forms that the engine reads."""
    return {
        key: _plain(key, value)
        for key, value in keywords.items()
        if key not in (*_LIVE_KEYWORDS, "profiler") or isinstance(value, bool)
    }


def _plain(key: str, value: Any) -> Any:
    if isinstance(value, timedelta):
        return format_duration(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if key == "strategy" and isinstance(config := getattr(value, "config", None), Config):
        return config
    if key == "devices" and isinstance(value, str) and value not in ("auto", "all"):
        return [int(index) for index in value.split(",") if index] if "," in value else int(value)
    return str(value) if key == "precision" and value is not None else value


def apply_keywords(config: TrainerConfig, keywords: Mapping[str, Any]) -> LiveObjects:
    """Sets the config's fields from its own Lightning keywords and then from these."""
    live = LiveObjects()
    sources = (config.additional_lightning_kwargs, config.lightning_kwargs, keywords)
    config.additional_lightning_kwargs, config.lightning_kwargs = {}, {}
    for key, value in (item for source in sources for item in source.items()):
        if key == "profiler" and hasattr(value, "start"):
            config.profiler, live.profiler = None, value
        elif key == "model_registry" and value is None:
            continue  # Lightning's default asks for nothing.
        elif key not in _LIVE_KEYWORDS:
            setattr(config, key, _plain(key, value))
        elif value is False and key == "logger":
            config.loggers, config.actsave_logger, live.logger = [], None, []
        elif value is not None and value is not True:
            _add_live(config, live, key, value)
    return live


def _add_live(config: TrainerConfig, live: LiveObjects, key: str, value: Any) -> None:
    several = isinstance(value, Iterable) and not isinstance(value, Config | str)
    for item in value if several else [value]:
        if isinstance(item, Config):
            name = "loggers" if key == "logger" else key
            setattr(config, name, [*(getattr(config, name) or []), item])
        elif key == "callbacks":
            live.callbacks.append(checked_callback(item))
        elif key == "plugins":
            live.plugins.append(item)
        elif hasattr(item, "log_metrics") and not isinstance(item, type):
            live.logger.append(item)
        else:
            raise TypeError(f"expected a logger, such as CSVLogger('logs'), got {item!r}")


def keyword_signature(config_class: type[TrainerConfig]) -> inspect.Signature:
    """`Trainer`'s parameters, for tools that build one by inspecting them."""
    parameter = inspect.Parameter
    defaults = {
        name: info.default
        for name, info in config_class.model_fields.items()
        if not info.default_factory
    } | dict.fromkeys(_LIVE_KEYWORDS)
    return inspect.Signature(
        [parameter("self", parameter.POSITIONAL_ONLY)]
        + [parameter("config", parameter.POSITIONAL_ONLY, default=None)]
        + [
            parameter(name, parameter.KEYWORD_ONLY, default=value)
            for name, value in defaults.items()
        ]
    )
