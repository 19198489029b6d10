"""Chooses the layers that FSDP gathers one at a time."""

from collections import Counter
from collections.abc import Sequence

from torch import nn
from torch.distributed.tensor import DTensor

from nshtrainer.utilities.exceptions import MisconfigurationException


def choose_units(root: nn.Module, classes: Sequence[str], least: int | None) -> list[nn.Module]:
    """The layers of those classes, or with `least` parameters left over; inner ones first."""
    present = {cls.__name__ for part in root.modules() for cls in type(part).__mro__}
    if absent := sorted(set(classes) - present):
        raise MisconfigurationException(f"wrap_classes names {absent}, but no layer is of those")
    uses = _uses(root)
    units: list[nn.Module] = []
    taken: set[nn.Parameter] = set()

    def visit(layer: nn.Module) -> None:
        # Attention reads its output layer's weights without calling it.
        for child in () if isinstance(layer, nn.MultiheadAttention) else layer.children():
            visit(child)
        own = {
            parameter: count
            for parameter, count in _uses(layer).items()
            if parameter not in taken and not isinstance(parameter, DTensor)
        }
        named = any(cls.__name__ in classes for cls in type(layer).__mro__)
        large = least is not None and sum(parameter.numel() for parameter in own) >= least
        callable_ = type(layer).forward is not nn.Module.forward
        # A tied weight goes to a layer that holds all its uses.
        untied = all(count == uses[parameter] for parameter, count in own.items())
        if own and (named or large) and callable_ and untied and layer is not root:
            units.append(layer)
            taken.update(own)

    visit(root)
    return units


def _uses(layer: nn.Module) -> Counter[nn.Parameter]:
    return Counter(p for part in layer.modules() for p in part.parameters(recurse=False))
