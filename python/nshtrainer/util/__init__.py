"""Small helpers for training scripts."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nshtrainer.util import (
        bf16,
        code_upload,
        config,
        environment,
        path,
        seed,
        slurm,
        typed,
        typing_utils,
    )

__all__ = [
    "bf16",
    "code_upload",
    "config",
    "environment",
    "path",
    "seed",
    "slurm",
    "typed",
    "typing_utils",
]


def __getattr__(name: str) -> ModuleType:
    """Loads each module on first use."""
    if name in __all__:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
