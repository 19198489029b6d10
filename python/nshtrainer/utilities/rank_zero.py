"""Doing things in the first process only."""

import functools
import os
import warnings
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from nshtrainer._output import logger

_P = ParamSpec("_P")
_T = TypeVar("_T")
# What launchers set, which is all there is to go by until a trainer exists.
_RANK_VARIABLES = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "JSM_NAMESPACE_RANK", "SLURM_PROCID")


class _RankZeroOnly:
    """Decorates a function so that other ranks skip it, and get `default`."""

    def __init__(self) -> None:
        self.rank = int(next(filter(None, map(os.environ.get, _RANK_VARIABLES)), 0))

    def __call__(self, fn: Callable[_P, _T], default: _T | None = None) -> Callable[_P, _T | None]:
        @functools.wraps(fn)
        def guarded(*args: _P.args, **kwargs: _P.kwargs) -> _T | None:
            return fn(*args, **kwargs) if self.rank == 0 else default

        return guarded


rank_zero_only = _RankZeroOnly()


@rank_zero_only
def rank_zero_info(message: object, *args: object) -> None:
    """Logs a message, in the first process only."""
    logger.info(message, *args)


@rank_zero_only
def rank_zero_warn(message: str | Warning, stacklevel: int = 3, **kwargs: Any) -> None:
    """Gives a warning, in the first process only."""
    warnings.warn(message, stacklevel=stacklevel, **kwargs)
