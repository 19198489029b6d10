"""Splitting a batch and its prediction into samples."""

import copy
import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

import torch

from nshtrainer import _native
from nshtrainer.utilities.batches import fields_of, with_fields


class IndividualSample(TypedDict):
    """One sample of a batch, and its prediction."""

    index: int
    batch: Any
    prediction: Any


def default_split_batched_predictions(
    batch: Any, prediction: Any, batch_indices: Sequence[int]
) -> Iterable[IndividualSample]:
    """Each sample's dataset index, with its row of every leaf of the batch and the prediction."""
    samples: list[IndividualSample] = _native.callbacks.split_batched_predictions(
        batch, prediction, [int(index) for index in batch_indices], _split_object
    )
    return samples


def _split_object(whole: Any, count: int) -> list[Any]:
    """Opens the containers that the engine cannot see into, and hands their parts back to it."""

    def rows(parts: Any) -> list[Any]:
        return list(_native.callbacks.split_rows(parts, count, _split_object))

    if isinstance(whole, Mapping):
        return rows(dict(whole))
    if hasattr(whole, "_asdict"):
        return [type(whole)(**row) for row in rows(whole._asdict())]
    if isinstance(whole, list | tuple):
        return rows(list(whole))
    if dataclasses.is_dataclass(whole):
        return [with_fields(whole, row) for row in rows(fields_of(whole))]
    if getattr(whole, "ndim", 0) > 0:
        return [row.clone() if isinstance(row, torch.Tensor) else copy.copy(row) for row in whole]
    raise ValueError(
        f"cannot split a {type(whole).__name__} among samples; override split_batched_predictions"
    )
