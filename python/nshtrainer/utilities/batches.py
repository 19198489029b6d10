"""Moving the tensors inside any batch."""

import copy
import dataclasses
from collections.abc import Mapping, MutableMapping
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
        if isinstance(part, MutableMapping):
            mapping = copy.copy(part)
            # One at a time, since the outputs of transformers refuse `update`.
            for key, value in part.items():
                mapping[key] = place(value)
            return mapping
        if isinstance(part, Mapping):
            return {key: place(value) for key, value in part.items()}
        if isinstance(part, list | tuple):
            items = [place(item) for item in part]
            return type(part)(*items) if hasattr(part, "_fields") else type(part)(items)
        if dataclasses.is_dataclass(part) and not isinstance(part, type):
            record = copy.copy(part)
            for field in dataclasses.fields(part):
                # This also works on a frozen dataclass.
                object.__setattr__(record, field.name, place(getattr(part, field.name)))
            return record
        return part

    return place(batch)
