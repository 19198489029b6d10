"""Gradient norms for logging."""

import torch

from nshtrainer import _native


def grad_norm(
    module: torch.nn.Module, norm_type: float | str, group_separator: str = "/"
) -> dict[str, torch.Tensor]:
    """The p-norm of each parameter's gradient, and of all of them together."""
    p = float(norm_type)
    if p <= 0:
        raise ValueError(f"norm_type must be positive or 'inf', but is {norm_type}")
    grads = {name: w.grad for name, w in module.named_parameters() if w.grad is not None}
    if not grads:
        return {}
    norms = _native.norms_of(list(grads.values()), p)
    named = {
        f"grad_{p}_norm{group_separator}{name}": n for name, n in zip(grads, norms, strict=True)
    }
    return named | {f"grad_{p}_norm_total": torch.linalg.vector_norm(norms, p)}
