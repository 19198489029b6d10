"""Building blocks for models."""

from nshtrainer.nn.containers import TypedModuleDict, TypedModuleList
from nshtrainer.nn.mlp import MLP, MLPConfig, ResidualSequential
from nshtrainer.nn.nonlinearity import (
    ELUNonlinearityConfig,
    GELUNonlinearityConfig,
    LeakyReLUNonlinearityConfig,
    MishNonlinearityConfig,
    NonlinearityConfig,
    NonlinearityConfigBase,
    PReLUConfig,
    ReLUNonlinearityConfig,
    SigmoidNonlinearityConfig,
    SiLUNonlinearityConfig,
    SoftmaxNonlinearityConfig,
    SoftplusNonlinearityConfig,
    SoftsignNonlinearityConfig,
    SwiGLUNonlinearityConfig,
    SwishNonlinearityConfig,
    TanhNonlinearityConfig,
    nonlinearity_registry,
)
from nshtrainer.nn.rng import RNGConfig, rng_context

__all__ = [
    "MLP",
    "ELUNonlinearityConfig",
    "GELUNonlinearityConfig",
    "LeakyReLUNonlinearityConfig",
    "MLPConfig",
    "MishNonlinearityConfig",
    "NonlinearityConfig",
    "NonlinearityConfigBase",
    "PReLUConfig",
    "RNGConfig",
    "ReLUNonlinearityConfig",
    "ResidualSequential",
    "SiLUNonlinearityConfig",
    "SigmoidNonlinearityConfig",
    "SoftmaxNonlinearityConfig",
    "SoftplusNonlinearityConfig",
    "SoftsignNonlinearityConfig",
    "SwiGLUNonlinearityConfig",
    "SwishNonlinearityConfig",
    "TanhNonlinearityConfig",
    "TypedModuleDict",
    "TypedModuleList",
    "nonlinearity_registry",
    "rng_context",
]
