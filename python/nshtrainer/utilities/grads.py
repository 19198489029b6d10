"""Gradient norms for logging."""

import torch

from nshtrainer import _native
from nshtrainer.utilities.exceptions import MisconfigurationException


def refuse_shards(module: torch.nn.Module, instead: str) -> None:
    """Raises if this rank has only a part of the module's gradients."""
    marks = ("to_local", "ds_id", "_hp_mapping")
    if any(hasattr(parameter, mark) for parameter in module.parameters() for mark in marks):
        raise MisconfigurationException(f"the gradients are sharded; use {instead}")


def grad_norm(
    module: torch.nn.Module, norm_type: float | str, group_separator: str = "/", grad: bool = True
) -> dict[str, torch.Tensor]:
    """The p-norm of each parameter's gradient, or else of its value, and of all together."""
    p = float(norm_type)
    if p <= 0:
        raise ValueError(f"norm_type must be positive or 'inf', but is {norm_type}")
    refuse_shards(module, "the trainer's log_norms")
    trained = {name: w for name, w in module.named_parameters() if w.grad is not None}
    if not trained:
        return {}
    norms = _native.norms_of([w.grad if grad else w for w in trained.values()], p)
    stem = f"{'grad' if grad else 'param'}_{p}_norm"
    named = {f"{stem}{group_separator}{name}": n for name, n in zip(trained, norms, strict=True)}
    return named | {f"{stem}_total": torch.linalg.vector_norm(norms, p)}
