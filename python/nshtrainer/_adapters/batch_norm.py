"""Lets Python's batch norm layers reach the engine's, which takes statistics over all ranks."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch.nn import functional

from nshtrainer import _native


@contextlib.contextmanager
def batch_norm_left_to_engine() -> Iterator[None]:
    """Keeps `torch.compile` from inlining it, and lets a rank have a batch of one sample."""
    stock = functional.batch_norm

    def batch_norm(
        input: torch.Tensor,
        running_mean: Any,
        running_var: Any,
        weight: Any = None,
        bias: Any = None,
        training: bool = False,
        momentum: float = 0.1,
        eps: float = 1e-5,
    ) -> torch.Tensor:
        if not (training and _native.syncs_batch_norm()):
            return stock(input, running_mean, running_var, weight, bias, training, momentum, eps)
        return torch.batch_norm(
            input, weight, bias, running_mean, running_var, training, momentum, eps, True
        )

    functional.batch_norm = torch.compiler.disable(batch_norm)  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        functional.batch_norm = stock
