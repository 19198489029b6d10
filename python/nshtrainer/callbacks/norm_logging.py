"""Logging the norms of gradients and parameters."""

import torch

from nshtrainer import _native
from nshtrainer._config import fields
from nshtrainer.callbacks.base import NativeCallbackConfig, callback_registry
from nshtrainer.callbacks.configured import ConfiguredCallback
from nshtrainer.utilities.grads import grad_norm as grad_norm


class NormLoggingCallback(ConfiguredCallback, native="NormLoggingCallback"):
    """Logs norms before each update, when the gradients are unscaled and not yet clipped."""


@callback_registry.register
class NormLoggingCallbackConfig(fields.NormLoggingCallbackConfig, NativeCallbackConfig):
    pass


def compute_norm(
    pl_module: torch.nn.Module,
    optimizer: torch.optim.Optimizer | None = None,
    p: float | str = 2.0,
    *,
    grad: bool,
) -> torch.Tensor:
    """The p-norm of the optimizer's or module's gradients, or of the parameters that have them."""
    groups = optimizer.param_groups if optimizer else [{"params": pl_module.parameters()}]
    trained = [w for group in groups for w in group["params"] if w.grad is not None]
    if not trained:
        return torch.zeros(())
    norms = _native.norms_of([w.grad if grad else w for w in trained], float(p))
    total: torch.Tensor = torch.linalg.vector_norm(norms, float(p))
    return total
