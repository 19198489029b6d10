"""Moving the tensors inside any batch."""

import copy
import dataclasses
import operator
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any

import torch


def move_data_to_device(batch: Any, device: torch.device | str) -> Any:
    """The batch with its tensors, and any objects that have a `to`, on the device."""
    return place_batch(batch, torch.device(device), None)


def place_batch(
    batch: Any, device: torch.device | None, dtype: torch.dtype | None, channels_last: bool = False
) -> Any:
    """The batch on `device`, with its floating tensors as `dtype`. None leaves either as it is."""

    def place(part: Any) -> Any:
        if isinstance(part, torch.Tensor):
            reorder = (
                channels_last
                and part.ndim == 4
                and part.layout == torch.strided
                and not part.is_nested
            )
            return part.to(
                device=device,
                dtype=dtype if part.is_floating_point() else None,
                non_blocking=device is not None and device.type == "cuda",
                memory_format=torch.channels_last if reorder else torch.preserve_format,
            )
        if device is not None and callable(getattr(part, "to", None)):
            moved = part.to(device)
            part = part if moved is None else moved
            if dtype is None and not channels_last:
                return part
            return place_batch(part, None, dtype, channels_last)
        return _with_parts(part, place)

    return place(batch)


def _with_parts(whole: Any, change: Callable[[Any], Any]) -> Any:
    """A container with `change` applied to its parts: the very same one, if that changes none."""
    if isinstance(whole, Mapping):
        parts = dict(whole.items())
    elif isinstance(whole, list | tuple):
        parts = dict(enumerate(whole))
    elif dataclasses.is_dataclass(whole) and not isinstance(whole, type):
        parts = fields_of(whole)
    else:
        return whole
    new = {key: change(part) for key, part in parts.items()}
    if all(map(operator.is_, new.values(), parts.values())):
        return whole
    if isinstance(whole, MutableMapping):
        mapping = copy.copy(whole)
        # One at a time, since the outputs of transformers refuse `update`.
        for key, part in new.items():
            mapping[key] = part
        return mapping
    if isinstance(whole, list | tuple):
        items = list(new.values())
        return type(whole)(*items) if hasattr(whole, "_fields") else type(whole)(items)
    return new if isinstance(whole, Mapping) else with_fields(whole, new)


def fields_of(record: Any) -> dict[str, Any]:
    """Those of a dataclass's fields that have been set."""
    names = (field.name for field in dataclasses.fields(record))
    return {name: getattr(record, name) for name in names if hasattr(record, name)}


def with_fields(record: Any, values: Mapping[str, Any]) -> Any:
    """A copy of a dataclass, which may be frozen, with these values."""
    twin = copy.copy(record)
    for name, value in values.items():
        object.__setattr__(twin, name, value)
    return twin
