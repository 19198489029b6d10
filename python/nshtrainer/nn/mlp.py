"""Multilayer perceptrons."""

import copy
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from torch import Tensor, nn

from nshtrainer import _native
from nshtrainer._config import Config, fields, to_tree
from nshtrainer.nn.nonlinearity import NonlinearityConfigBase, nonlinearity_registry
from nshtrainer.nn.rng import custom_seed_context

__all__ = ["MLP", "MLPConfig", "ResidualSequential", "custom_seed_context"]

Activation: TypeAlias = NonlinearityConfigBase | nn.Module | Callable[[], nn.Module] | str


class ResidualSequential(nn.Sequential):
    """Layers in sequence, with the input added to their output."""

    def forward(self, input: Tensor) -> Tensor:
        output: Tensor = super().forward(input)  # type: ignore[no-untyped-call]
        return input + output


class MLPConfig(fields.MLPConfig, Config):
    def create_module(
        self,
        dims: Sequence[int],
        pre_layers: Sequence[nn.Module] = (),
        post_layers: Sequence[nn.Module] = (),
        linear_cls: Callable[..., nn.Module] = nn.Linear,
    ) -> nn.Sequential:
        """`MLP(dims, config=self)`."""
        return MLP(
            dims, pre_layers=pre_layers, post_layers=post_layers, linear_cls=linear_cls, config=self
        )


def MLP(
    dims: Sequence[int],
    activation: Activation | None = None,
    nonlinearity: Activation | None = None,
    bias: bool | None = None,
    no_bias_scalar: bool | None = None,
    ln: bool | Literal["pre", "post"] | None = None,
    dropout: float | None = None,
    residual: bool | None = None,
    pre_layers: Sequence[nn.Module] = (),
    post_layers: Sequence[nn.Module] = (),
    linear_cls: Callable[..., nn.Module] = nn.Linear,
    seed: int | None = None,
    config: MLPConfig | None = None,
) -> nn.Sequential:
    """A multilayer perceptron with the widths `dims`. An argument wins over `config`'s field.

    An activation is a nonlinearity's config or name, a module to copy, or a factory of modules.
    """
    options = (config or MLPConfig()).model_copy()
    arguments = {
        "bias": bias,
        "no_bias_scalar": no_bias_scalar,
        "ln": ln,
        "dropout": dropout,
        "residual": residual,
        "seed": seed,
    }
    for name, value in arguments.items():
        if value is not None:
            setattr(options, name, value)
    given = [item for item in (activation, nonlinearity, options.nonlinearity) if item is not None]
    layout = _native.mlp_layout(list(dims), to_tree(options) | {"nonlinearity": None}, bool(given))

    layers: list[nn.Module] = []
    with custom_seed_context(options.seed):
        for kind, in_features, out_features, has_bias in layout:
            match kind:
                case "layer_norm":
                    layers.append(nn.LayerNorm(in_features))
                case "linear":
                    layers.append(linear_cls(in_features, out_features, bias=has_bias))
                case "dropout":
                    layers.append(nn.Dropout(options.dropout or 0.0))
                case "activation":
                    layers.append(_create_activation(given[0]))
                case "pre_layers":
                    layers.extend(pre_layers)
                case "post_layers":
                    layers.extend(post_layers)
    return ResidualSequential(*layers) if options.residual else nn.Sequential(*layers)


def _create_activation(activation: Activation) -> nn.Module:
    if isinstance(activation, str):
        activation = nonlinearity_registry.construct({"name": activation})
    if isinstance(activation, NonlinearityConfigBase):
        return activation.create_module()
    return copy.deepcopy(activation) if isinstance(activation, nn.Module) else activation()
