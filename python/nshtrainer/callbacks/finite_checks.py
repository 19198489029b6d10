"""Finding gradients that are missing or not finite."""

import torch

from nshtrainer import _native
from nshtrainer._config import fields
from nshtrainer._output import logger
from nshtrainer.callbacks.base import NativeCallbackConfig, callback_registry
from nshtrainer.callbacks.configured import ConfiguredCallback
from nshtrainer.utilities.grads import refuse_shards


class FiniteChecksCallback(ConfiguredCallback, native="FiniteChecksCallback"):
    """Checks the gradients after each backward pass, and reports each problem as it begins."""


@callback_registry.register
class FiniteChecksCallbackConfig(fields.FiniteChecksCallbackConfig, NativeCallbackConfig):
    pass


def finite_checks(
    module: torch.nn.Module, nonfinite_grads: bool = True, none_grads: bool = False
) -> None:
    """Logs an error for each trainable parameter whose gradient is not finite, or is missing."""
    refuse_shards(module, "FiniteChecksCallback")
    parameters = dict(module.named_parameters())
    for problem in _native.callbacks.gradient_problems(parameters, nonfinite_grads, none_grads):
        logger.error("%s", problem)
