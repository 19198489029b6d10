"""Optimizer configs, each of which builds the `torch.optim` class of its name."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Annotated, Any, TypeAlias

import torch

from nshtrainer._config import Config, Registry, fields, to_tree

__all__ = [
    "ASGDConfig",
    "AdadeltaConfig",
    "AdafactorConfig",
    "AdagradConfig",
    "AdamConfig",
    "AdamWConfig",
    "AdamaxConfig",
    "NAdamConfig",
    "OptimizerConfig",
    "OptimizerConfigBase",
    "RAdamConfig",
    "RMSpropConfig",
    "RpropConfig",
    "SGDConfig",
    "optimizer_registry",
]

_Parameters: TypeAlias = Iterable[torch.Tensor] | Iterable[dict[str, Any]]


class OptimizerConfigBase(Config, ABC):
    """The base of a config that builds an optimizer."""

    @abstractmethod
    def create_optimizer(self, parameters: _Parameters) -> torch.optim.Optimizer:
        """Builds the optimizer over parameters, or over groups of them."""


optimizer_registry = Registry(OptimizerConfigBase, kind="optimizer")
OptimizerConfig: TypeAlias = Annotated[OptimizerConfigBase, optimizer_registry]


def _options(config: OptimizerConfigBase) -> dict[str, Any]:
    return {key: value for key, value in to_tree(config).items() if key != "name"}


@optimizer_registry.register
class AdamWConfig(fields.AdamWConfig, OptimizerConfigBase):
    def create_optimizer(self, parameters: _Parameters) -> torch.optim.AdamW:
        return torch.optim.AdamW(parameters, **_options(self))


@optimizer_registry.register
class AdamConfig(fields.AdamConfig, OptimizerConfigBase):
    def create_optimizer(self, parameters: _Parameters) -> torch.optim.Adam:
        return torch.optim.Adam(parameters, **_options(self))


@optimizer_registry.register
class SGDConfig(fields.SGDConfig, OptimizerConfigBase):
    def create_optimizer(self, parameters: _Parameters) -> torch.optim.SGD:
        return torch.optim.SGD(parameters, **_options(self))


@optimizer_registry.register
class AdafactorConfig(fields.AdafactorConfig, OptimizerConfigBase):
    def create_optimizer(self, parameters: _Parameters) -> torch.optim.Adafactor:
        options = _options(self)
        eps = options.pop("eps1"), options.pop("eps2")
        return torch.optim.Adafactor(parameters, eps=eps, **options)


@optimizer_registry.register
class AdadeltaConfig(fields.AdadeltaConfig, OptimizerConfigBase):
    def create_optimizer(self, parameters: _Parameters) -> torch.optim.Adadelta:
        return torch.optim.Adadelta(parameters, **_options(self))


@optimizer_registry.register
class AdagradConfig(fields.AdagradConfig, OptimizerConfigBase):
    def create_optimizer(self, parameters: _Parameters) -> torch.optim.Adagrad:
        return torch.optim.Adagrad(parameters, **_options(self))


@optimizer_registry.register
class AdamaxConfig(fields.AdamaxConfig, OptimizerConfigBase):
    def create_optimizer(self, parameters: _Parameters) -> torch.optim.Adamax:
        return torch.optim.Adamax(parameters, **_options(self))


@optimizer_registry.register
class ASGDConfig(fields.ASGDConfig, OptimizerConfigBase):
    def create_optimizer(self, parameters: _Parameters) -> torch.optim.ASGD:
        return torch.optim.ASGD(parameters, **_options(self))


@optimizer_registry.register
class NAdamConfig(fields.NAdamConfig, OptimizerConfigBase):
    def create_optimizer(self, parameters: _Parameters) -> torch.optim.NAdam:
        return torch.optim.NAdam(parameters, **_options(self))


@optimizer_registry.register
class RAdamConfig(fields.RAdamConfig, OptimizerConfigBase):
    def create_optimizer(self, parameters: _Parameters) -> torch.optim.RAdam:
        return torch.optim.RAdam(parameters, **_options(self))


@optimizer_registry.register
class RMSpropConfig(fields.RMSpropConfig, OptimizerConfigBase):
    def create_optimizer(self, parameters: _Parameters) -> torch.optim.RMSprop:
        return torch.optim.RMSprop(parameters, **_options(self))


@optimizer_registry.register
class RpropConfig(fields.RpropConfig, OptimizerConfigBase):
    def create_optimizer(self, parameters: _Parameters) -> torch.optim.Rprop:
        return torch.optim.Rprop(parameters, **_options(self))
