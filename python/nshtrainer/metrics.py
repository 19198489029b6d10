"""Naming the metric that a run is judged by."""

from collections.abc import Callable
from typing import Any

from pydantic import model_validator

from nshtrainer import _native
from nshtrainer._config import Config, fields, to_tree

__all__ = ["MetricConfig"]


class MetricConfig(fields.MetricConfig, Config):
    @model_validator(mode="before")
    @classmethod
    def _read_name_as_monitor(cls, given: Any) -> Any:
        """The documentation of version 1.5 calls the field `name`."""
        if isinstance(given, dict) and "monitor" not in given:
            return {"monitor" if key == "name" else key: value for key, value in given.items()}
        return given

    @property
    def best(self) -> Callable[..., Any]:
        """The builtin `min` or `max`."""
        return min if self.mode == "min" else max

    def is_better(self, a: float, b: float) -> bool:
        """Whether `a` is at least as good as `b`. NaN is worse than any number."""
        return bool(_native.config.is_better(to_tree(self), a, b))
