"""Small helpers for training scripts."""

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
