"""Gives each rank its share of a `DataLoader`, without changing the user's object."""

import copy
import os
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import torch
from torch.utils.data import (
    BatchSampler,
    DataLoader,
    DistributedSampler,
    IterableDataset,
    RandomSampler,
    SequentialSampler,
)

from nshtrainer._adapters import generators
from nshtrainer._adapters.combined import is_collection


class ShardSampler:
    """One rank's share of what a sampler, or a sampler of batches, gives."""

    def __init__(self, source: Any, shard: Any) -> None:
        self.source = source
        self.shard = shard
        self.may_shuffle = True
        self._epoch = 0

    def set_epoch(self, epoch: int) -> None:
        """Chooses the order of the next pass."""
        self._epoch = epoch
        for sampler in (self.source, getattr(self.source, "sampler", None)):
            if sampler is not None and hasattr(sampler, "set_epoch"):
                sampler.set_epoch(epoch)

    def __len__(self) -> int:
        return int(self.shard.size(len(self.source)))

    def __iter__(self) -> Iterator[Any]:
        source = self.source
        shuffles = type(source) is RandomSampler and _is_permutation(source)
        if shuffles or type(source) is SequentialSampler:
            own: torch.Tensor = self.shard.indices(
                len(source), shuffles and self.may_shuffle, self._epoch
            )
            return iter(own.tolist())
        # Every rank must draw the same order, or their shares would overlap.
        with generators.seeded(self.shard.seed + self._epoch * self.may_shuffle):
            order = list(source)
        return (order[place] for place in self.shard.indices(len(order), False, 0).tolist())


def _is_permutation(sampler: RandomSampler) -> bool:
    return not sampler.replacement and sampler.num_samples == len(sampler.data_source)


def _is_shared_out(sampler: Any) -> bool:
    """Whether the sampler, or one that it wraps, already takes a rank's share."""
    if sampler is None:
        return False
    ranked = isinstance(sampler, DistributedSampler | ShardSampler) or hasattr(
        sampler, "num_replicas"
    )
    return ranked or _is_shared_out(getattr(sampler, "sampler", None))


def shard_loaders(given: Any, shard: Any) -> Any:
    """What a user gave for a stage, with each loader that has indices replaced by its share."""
    if isinstance(given, DataLoader):
        return _shard_loader(given, shard)
    if not is_collection(given):
        return given
    if isinstance(given, Mapping):
        return {name: shard_loaders(part, shard) for name, part in given.items()}
    return [shard_loaders(part, shard) for part in given]


def _shard_loader(loader: DataLoader[Any], shard: Any) -> DataLoader[Any]:
    batches: Any = loader.batch_sampler
    if isinstance(loader.dataset, IterableDataset) or _is_shared_out(
        loader.sampler if batches is None else batches
    ):
        return loader
    clone = copy.copy(loader)
    clone._iterator = None
    if batches is None:
        sampler = vars(clone)["sampler"] = ShardSampler(loader.sampler, shard)
    elif type(batches) is BatchSampler:
        sampler = vars(clone)["sampler"] = ShardSampler(batches.sampler, shard)
        vars(clone)["batch_sampler"] = copy.copy(batches)
        clone.batch_sampler.sampler = sampler  # type: ignore[union-attr]
    else:
        sampler = vars(clone)["batch_sampler"] = ShardSampler(batches, shard)
    if os.environ.get("PL_SEED_WORKERS") == "1" and loader.worker_init_fn is None:
        clone.worker_init_fn = partial(_seed_worker, sampler)
    return clone


def _seed_worker(sampler: ShardSampler, worker: int) -> None:
    """Ranks that the user seeded alike would give their workers the same seeds."""
    if sampler.shard.index:
        generators.reseed(hash((torch.initial_seed(), sampler.shard.index)) % 2**63)
