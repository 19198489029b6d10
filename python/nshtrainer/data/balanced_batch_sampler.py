"""Batches that give every rank about the same amount of work."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
import torch.distributed as dist
from torch.utils.data import BatchSampler, DistributedSampler, Sampler

from nshtrainer import _native
from nshtrainer._adapters.sharding import ShardSampler


class BalancedBatchSampler(BatchSampler):
    """Deals each step's samples out again, so that the ranks' totals of size are close.

    Sizes come from `dataset.data_sizes(indices)` or else `data_sizes_fn(dataset, indices)`, and
    must be the same on every rank. The ranks exchange their indices once, as a pass begins, and no
    tensors, so any `device` will do. With no process group this is a plain batch sampler.
    """

    def __init__(
        self,
        distributed_sampler: Any,
        *,
        batch_size: int,
        device: torch.device | str | None = None,
        drop_last: bool = False,
        data_sizes_fn: Callable[[Any, list[int]], Any] | None = None,
    ) -> None:
        if not isinstance(distributed_sampler, DistributedSampler | ShardSampler):
            raise ValueError(
                f"expected a DistributedSampler, got {type(distributed_sampler).__name__}"
            )
        super().__init__(distributed_sampler, batch_size, drop_last)
        self.device = device
        self.data_sizes_fn = data_sizes_fn
        self._dataset = _dataset_of(distributed_sampler)
        if data_sizes_fn is None and not hasattr(self._dataset, "data_sizes"):
            raise ValueError(
                f"give {type(self._dataset).__name__} a data_sizes method, or pass data_sizes_fn"
            )

    def set_epoch(self, epoch: int) -> None:
        """Chooses the order of the next pass."""
        sampler: Any = self.sampler
        sampler.set_epoch(epoch)

    def __iter__(self) -> Iterator[list[int]]:
        own = list(super().__iter__())
        if not dist.is_initialized() or dist.get_world_size() == 1:
            yield from own
            return
        rank = dist.get_rank()
        if getattr(self.sampler, "rank", rank) != rank:
            raise ValueError(
                f"rank {rank} has the sampler of another rank; build it in a dataloader hook"
            )
        everyone: list[Any] = [None] * dist.get_world_size()
        dist.all_gather_object(everyone, own)
        for step in range(len(own)):
            batches = {r: theirs[step] for r, theirs in enumerate(everyone) if step < len(theirs)}
            indices = [index for batch in batches.values() for index in batch]
            parts = _native.balance(self._sizes(indices), len(batches))
            yield [indices[place] for place in parts[list(batches).index(rank)]]

    def _sizes(self, indices: list[int]) -> list[float]:
        if self.data_sizes_fn is None or hasattr(self._dataset, "data_sizes"):
            given = self._dataset.data_sizes(indices)
        else:
            given = self.data_sizes_fn(self._dataset, indices)
        sizes = [float(size) for size in given]
        if len(sizes) != len(indices):
            raise ValueError(f"got {len(sizes)} sizes for {len(indices)} samples")
        return sizes


def _dataset_of(sampler: Any) -> Any:
    source = sampler.source if isinstance(sampler, ShardSampler) else sampler.dataset
    # Lightning's wrapper shares out another sampler, which it passes off as a dataset.
    source = getattr(source, "_sampler", source)
    return getattr(source, "data_source", source) if isinstance(source, Sampler) else source
