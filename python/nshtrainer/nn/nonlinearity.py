"""Activation functions as configs."""

from abc import abstractmethod
from typing import Annotated, TypeAlias

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nshtrainer._config import Config, Registry, fields


class NonlinearityConfigBase(Config):
    """The base of a config that is an activation function."""

    @abstractmethod
    def create_module(self) -> nn.Module:
        """Builds the module."""

    @abstractmethod
    def __call__(self, x: Tensor) -> Tensor:
        """Applies the function."""


nonlinearity_registry = Registry(NonlinearityConfigBase, discriminator="name", kind="nonlinearity")

NonlinearityConfig: TypeAlias = Annotated[NonlinearityConfigBase, nonlinearity_registry]


def _swiglu(x: Tensor) -> Tensor:
    if x.size(-1) % 2:
        raise ValueError(f"swiglu needs an even last dimension, got {x.size(-1)}")
    a, b = x.chunk(2, dim=-1)
    return a * F.silu(b)


class SwiGLU(nn.Module):
    """`a * silu(b)`, for the halves `a` and `b` of the last dimension."""

    def forward(self, input: Tensor) -> Tensor:
        return _swiglu(input)


@nonlinearity_registry.register
class ReLUNonlinearityConfig(fields.ReLUNonlinearityConfig, NonlinearityConfigBase):
    def create_module(self) -> nn.Module:
        return nn.ReLU()

    def __call__(self, x: Tensor) -> Tensor:
        return F.relu(x)


@nonlinearity_registry.register
class SigmoidNonlinearityConfig(fields.SigmoidNonlinearityConfig, NonlinearityConfigBase):
    def create_module(self) -> nn.Module:
        return nn.Sigmoid()

    def __call__(self, x: Tensor) -> Tensor:
        return torch.sigmoid(x)


@nonlinearity_registry.register
class TanhNonlinearityConfig(fields.TanhNonlinearityConfig, NonlinearityConfigBase):
    def create_module(self) -> nn.Module:
        return nn.Tanh()

    def __call__(self, x: Tensor) -> Tensor:
        return torch.tanh(x)


@nonlinearity_registry.register
class SoftmaxNonlinearityConfig(fields.SoftmaxNonlinearityConfig, NonlinearityConfigBase):
    def create_module(self) -> nn.Module:
        return nn.Softmax(self.dim)

    def __call__(self, x: Tensor) -> Tensor:
        return F.softmax(x, self.dim)


@nonlinearity_registry.register
class SoftplusNonlinearityConfig(fields.SoftplusNonlinearityConfig, NonlinearityConfigBase):
    def create_module(self) -> nn.Module:
        return nn.Softplus(self.beta, self.threshold)

    def __call__(self, x: Tensor) -> Tensor:
        return F.softplus(x, self.beta, self.threshold)


@nonlinearity_registry.register
class SoftsignNonlinearityConfig(fields.SoftsignNonlinearityConfig, NonlinearityConfigBase):
    def create_module(self) -> nn.Module:
        return nn.Softsign()

    def __call__(self, x: Tensor) -> Tensor:
        return x / (1 + x.abs())


@nonlinearity_registry.register
class ELUNonlinearityConfig(fields.ELUNonlinearityConfig, NonlinearityConfigBase):
    def create_module(self) -> nn.Module:
        return nn.ELU(self.alpha)

    def __call__(self, x: Tensor) -> Tensor:
        return F.elu(x, self.alpha)


@nonlinearity_registry.register
class LeakyReLUNonlinearityConfig(fields.LeakyReLUNonlinearityConfig, NonlinearityConfigBase):
    def create_module(self) -> nn.Module:
        return nn.LeakyReLU(self.negative_slope)

    def __call__(self, x: Tensor) -> Tensor:
        return F.leaky_relu(x, self.negative_slope)


@nonlinearity_registry.register
class PReLUConfig(fields.PReLUConfig, NonlinearityConfigBase):
    def create_module(self) -> nn.Module:
        return nn.PReLU(self.num_parameters, self.init)

    def __call__(self, x: Tensor) -> Tensor:
        raise NotImplementedError("prelu has parameters to learn; use create_module()")


@nonlinearity_registry.register
class GELUNonlinearityConfig(fields.GELUNonlinearityConfig, NonlinearityConfigBase):
    def create_module(self) -> nn.Module:
        return nn.GELU(self.approximate)

    def __call__(self, x: Tensor) -> Tensor:
        return F.gelu(x, approximate=self.approximate)


@nonlinearity_registry.register
class SwishNonlinearityConfig(fields.SwishNonlinearityConfig, NonlinearityConfigBase):
    def create_module(self) -> nn.Module:
        return nn.SiLU()

    def __call__(self, x: Tensor) -> Tensor:
        return F.silu(x)


@nonlinearity_registry.register
class SiLUNonlinearityConfig(fields.SiLUNonlinearityConfig, NonlinearityConfigBase):
    def create_module(self) -> nn.Module:
        return nn.SiLU()

    def __call__(self, x: Tensor) -> Tensor:
        return F.silu(x)


@nonlinearity_registry.register
class MishNonlinearityConfig(fields.MishNonlinearityConfig, NonlinearityConfigBase):
    def create_module(self) -> nn.Module:
        return nn.Mish()

    def __call__(self, x: Tensor) -> Tensor:
        return F.mish(x)


@nonlinearity_registry.register
class SwiGLUNonlinearityConfig(fields.SwiGLUNonlinearityConfig, NonlinearityConfigBase):
    def create_module(self) -> nn.Module:
        return SwiGLU()

    def __call__(self, x: Tensor) -> Tensor:
        return _swiglu(x)
