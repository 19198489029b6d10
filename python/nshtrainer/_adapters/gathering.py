"""Replaces a stock loader's per-sample indexing and stacking with one gather per batch."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from torch.utils.data import DataLoader, Subset, TensorDataset, default_collate

from nshtrainer import _native


def _unwrap(dataset: Any) -> tuple[Any, list[Any]]:
    """The dataset under any subsets, and their indices from the outside in."""
    layers = []
    while type(dataset) is Subset:
        layers.append(dataset.indices)
        dataset = dataset.dataset
    return dataset, layers


def can_gather(loader: Any) -> bool:
    """Whether gathering gives exactly the batches that the loader would."""
    if type(loader) is not DataLoader or loader.batch_sampler is None or loader.num_workers:
        return False
    if loader.collate_fn is not default_collate:
        return False
    if loader.pin_memory and torch.accelerator.is_available():
        return False
    dataset, _ = _unwrap(loader.dataset)
    return (
        type(dataset) is TensorDataset
        and vars(dataset).keys() == {"tensors"}
        and all(map(_is_plain, dataset.tensors))
    )


def _is_plain(tensor: Any) -> bool:
    return (
        type(tensor) is torch.Tensor
        and tensor.layout is torch.strided
        and not (tensor.requires_grad or tensor.is_nested or tensor.is_quantized)
        and tensor.dtype not in (torch.uint16, torch.uint32, torch.uint64)
    )


def gather_batches(
    loader: DataLoader[Any], batches: Iterable[Sequence[int]]
) -> Iterator[list[torch.Tensor]]:
    """The loader's batches for these indices."""
    index_lists = iter(batches)
    # A DataLoader draws its workers' seed here, before its sampler draws one.
    torch.empty((), dtype=torch.int64).random_(generator=loader.generator)
    dataset, layers = _unwrap(loader.dataset)

    def gather(rows: Sequence[int]) -> Any:
        for indices in layers:
            rows = [indices[row] for row in rows]
        listed = list(rows)
        batch = _native.gather(dataset.tensors, listed, len(dataset.tensors[0]))
        # There is none if an index stands for several rows.
        return batch or default_collate([dataset[row] for row in listed])

    return map(gather, index_lists)
