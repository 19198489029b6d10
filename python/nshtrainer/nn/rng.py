"""Seeding torch for a block of code, without changing what is drawn after it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch

from nshtrainer._config import Config, fields


class RNGConfig(fields.RNGConfig, Config):
    pass


@contextmanager
def custom_seed_context(seed: int | None) -> Iterator[None]:
    """Seeds torch's CPU and accelerator generators, and restores them. None does nothing."""
    if seed is None:
        yield
        return
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    devices = range(torch.accelerator.device_count()) if accelerator else ()
    with torch.random.fork_rng(devices, device_type=accelerator.type if accelerator else "cpu"):
        torch.manual_seed(seed)
        yield


def rng_context(config: RNGConfig | None) -> AbstractContextManager[None]:
    """`custom_seed_context` for a config."""
    return custom_seed_context(None if config is None else config.seed)
