"""The random generators that Python adds to torch's."""

import array
import contextlib
import random
import sys
from collections.abc import Iterator
from typing import Any

import torch

from nshtrainer.util.seed import seed_everything


def seed(value: int) -> None:
    """Seeds Python, NumPy and torch."""
    seed_everything(value, verbose=False)


def reseed(value: int) -> None:
    """Seeds those in use, and does not record the seed as the run's."""
    _seed_beside_torch(value)
    torch.manual_seed(value)


def _seed_beside_torch(value: int) -> None:
    random.seed(value)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(value % 2**32)


@contextlib.contextmanager
def seeded(value: int) -> Iterator[None]:
    """Makes what is drawn on the CPU inside the block depend on `value` alone."""
    own, own_torch = state(), torch.get_rng_state()
    _seed_beside_torch(value)
    torch.default_generator.manual_seed(value)
    try:
        yield
    finally:
        restore(own)
        torch.set_rng_state(own_torch)


def state() -> dict[str, Any]:
    """Python's state and, if it is in use, NumPy's, as tensors and plain data."""
    version, words, gaussian = random.getstate()
    # `torch.tensor` takes several times as long, and this runs four times an epoch.
    packed = torch.frombuffer(array.array("q", words), dtype=torch.int64).clone()
    saved: dict[str, Any] = {"python": [version, packed, gaussian]}
    if numpy_random := sys.modules.get("numpy.random"):
        name, keys, *rest = numpy_random.get_state()
        saved["numpy"] = [name, torch.from_numpy(keys.astype("int64")), *rest]
    return saved


def restore(saved: dict[str, Any]) -> None:
    """Restores what `state` gave; a run that C++ saved has neither part."""
    if "python" in saved:
        version, words, gaussian = saved["python"]
        random.setstate((version, tuple(words.tolist()), gaussian))
    if "numpy" in saved:
        import numpy

        name, keys, *rest = saved["numpy"]
        numpy.random.set_state((name, keys.numpy().astype("uint32"), *rest))
