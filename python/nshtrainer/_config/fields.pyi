"""Written by `python -m nshtrainer._config.generate` from the C++ tables. Do not edit."""

# ruff: noqa
# fmt: off
import builtins
import datetime
import pathlib
import typing

import nshtrainer._config.base

class MetricConfig(nshtrainer._config.base.Config):
    """A logged metric, and which way is better."""
    monitor: str
    """The name under which it is logged."""
    mode: typing.Literal["min", "max"]
    """Whether lower or higher is better."""
