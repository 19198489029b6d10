"""Seeding every generator at once."""

import importlib.util
import os
import random

import torch

from nshtrainer._output import logger

_LARGEST_SEED = 2**32 - 1


def seed_everything(seed: int | None = None, workers: bool = False, verbose: bool = True) -> int:
    """Seeds Python, NumPy and torch, and returns the seed. None means `PL_GLOBAL_SEED`, or 0.

    `workers` is recorded in `PL_SEED_WORKERS`. Torch itself gives each loader worker its own
    reproducible seed for all three libraries.
    """
    seed = int(os.environ.get("PL_GLOBAL_SEED", 0) if seed is None else seed)
    if not 0 <= seed <= _LARGEST_SEED:
        raise ValueError(f"the seed must be from 0 to {_LARGEST_SEED}, but is {seed}")
    if verbose:
        logger.info("seed set to %d", seed)
    os.environ["PL_GLOBAL_SEED"] = str(seed)
    os.environ["PL_SEED_WORKERS"] = str(int(workers))
    random.seed(seed)
    torch.manual_seed(seed)
    if importlib.util.find_spec("numpy"):
        import numpy

        numpy.random.seed(seed)
    return seed
