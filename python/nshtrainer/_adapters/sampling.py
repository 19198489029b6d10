"""Controls which indices a `DataLoader` reads, without changing the user's object."""

import copy
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from torch.utils.data import BatchSampler, DataLoader, RandomSampler

from nshtrainer._adapters.combined import CombinedLoader


class IndexSource:
    """A loader's indices, less those of the first `skip` batches, whose samples are never read."""

    def __init__(self, indices: Any, skip: int, record: deque[Any] | None) -> None:
        self._indices = indices
        self._skip = skip
        self._record = record
        self._skipped: Iterator[Any] = iter(())

    def __len__(self) -> int:
        return len(self._indices) - self._skip

    def __iter__(self) -> Iterator[Any]:
        remaining = iter(self._indices)
        self._skipped = islice(remaining, self._skip)
        return self._generate(remaining)

    def catch_up(self) -> None:
        """Skips now, while the generators are in the state that decides the order."""
        deque(self._skipped, maxlen=0)

    def _generate(self, remaining: Iterator[Any]) -> Iterator[Any]:
        self.catch_up()
        for indices in remaining:
            if self._record is not None:
                self._record.append(indices)
            yield indices


def indices_of(loader: DataLoader[Any], may_shuffle: bool) -> Iterable[Any]:
    """What the loader takes each batch's indices from."""
    batches = loader.batch_sampler
    if may_shuffle or not isinstance(loader.sampler, RandomSampler):
        return loader.sampler if batches is None else batches
    in_order = range(len(loader.sampler.data_source))
    if not isinstance(batches, BatchSampler):
        return in_order
    return BatchSampler(in_order, batches.batch_size, batches.drop_last)


def with_indices_from(loader: DataLoader[Any], indices: Iterable[Any]) -> DataLoader[Any]:
    """A copy of the loader that reads these indices."""
    clone = copy.copy(loader)
    vars(clone)["sampler" if loader.batch_sampler is None else "batch_sampler"] = indices
    clone._iterator = None
    return clone


def parts_of(loader: object) -> list[Any]:
    """The loaders inside a combined one, or else the loader itself."""
    if isinstance(loader, CombinedLoader):
        return [part for inner in loader.loaders for part in parts_of(inner)]
    return [loader]


def samplers_of(loader: object) -> list[Any]:
    """The objects that decide a loader's order, each once."""
    found = []
    for part in parts_of(loader):
        batches = getattr(part, "batch_sampler", None)
        found += [getattr(part, "sampler", None), getattr(batches, "sampler", None), batches]
    return list({id(sampler): sampler for sampler in found if sampler is not None}.values())
