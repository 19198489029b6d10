"""Chooses the layers to quantize. bitsandbytes is imported only when there are some."""

from collections import Counter
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from typing import Any

from torch import nn

from nshtrainer._output import logger
from nshtrainer.utilities.exceptions import MisconfigurationException

FROZEN_MODES = ("nf4", "nf4-dq", "fp4", "fp4-dq", "int8")


def quantize_module(module: nn.Module, mode: str, ignored: Collection[str]) -> None:
    """Quantizes the linear layers that are neither ignored nor tied, unless that has been done."""
    from nshtrainer.nn._quantized import QuantizedLinear, quantize_layer

    done = {layer.mode for layer in module.modules() if isinstance(layer, QuantizedLinear)}
    if others := done - {mode}:
        raise MisconfigurationException(
            f"the model is already quantized to {min(others)}, so it cannot be to {mode}"
        )
    layers = _chosen_layers(module, ignored)
    if not layers and not done:
        raise MisconfigurationException(
            "bitsandbytes has nothing to quantize: the model has no linear layer that is neither "
            "tied nor in ignore_modules"
        )
    if unloaded := [name for name, layer in layers.items() if layer.weight.is_meta]:
        raise MisconfigurationException(f"{unloaded[0]} is on the meta device; load its weights")
    trainable = [name for name, layer in layers.items() if layer.weight.requires_grad]
    if trainable and mode in FROZEN_MODES:
        logger.warning(
            "%s freezes the weights of %d layers that require gradients, ending with %s; name "
            "those that should train in ignore_modules",
            mode,
            len(trainable),
            trainable[-1],
        )
    for layer in layers.values():
        quantize_layer(layer, mode)


def quantize_as_saved(module: nn.Module, state: Mapping[str, Any]) -> None:
    """Quantizes the layers that are quantized in a state dict, so that it can be loaded."""
    for name, layer in module.named_modules():
        for mode in FROZEN_MODES if _is_linear(layer) else ():
            if f"{name}.{mode}_scales" in state:
                from nshtrainer.nn._quantized import quantize_layer

                quantize_layer(layer, mode)


def _is_linear(layer: nn.Module) -> bool:
    # Not subclasses: one may compute something else, or have a parent that reads its weight.
    kind = type(layer)
    return kind is nn.Linear or (
        kind.__name__ == "Conv1D" and kind.__module__.startswith("transformers.")
    )


def _chosen_layers(module: nn.Module, ignored: Collection[str]) -> dict[str, Any]:
    every_name = list(module.named_modules(remove_duplicate=False))
    left_alone: set[int] = set()
    for pattern in ignored:
        matches = {id(layer) for name, layer in every_name if fnmatchcase(name, f"{pattern}*")}
        if not matches:
            raise MisconfigurationException(
                f"ignore_modules has {pattern!r}, but no submodule's name starts with that; "
                f"names start with {', '.join(name for name, _ in module.named_children())}"
            )
        left_alone |= matches
    owners = Counter(id(p) for part in module.modules() for p in part.parameters(recurse=False))
    return {
        name: layer
        for name, layer in module.named_modules()
        if _is_linear(layer) and id(layer) not in left_alone and owners[id(layer.weight)] == 1
    }
