"""Any Python iterable as a loader of the engine."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import torch
from torch.utils.data import DataLoader, IterableDataset

from nshtrainer._adapters.combined import CombinedLoader, is_collection, length_of
from nshtrainer._adapters.gathering import can_gather, gather_batches
from nshtrainer._adapters.sampling import (
    IndexSource,
    indices_of,
    parts_of,
    samplers_of,
    with_indices_from,
)
from nshtrainer._adapters.sharding import ShardSampler
from nshtrainer.utilities.exceptions import MisconfigurationException


def _is_indexed(loader: Any) -> bool:
    return isinstance(loader, DataLoader) and not isinstance(loader.dataset, IterableDataset)


class LoaderAdapter:
    """Implements `nt::DataLoader`."""

    def __init__(self, loader: Any, *, fast_paths: bool, record_indices: bool) -> None:
        self._loader = loader
        self._fast_paths = fast_paths
        self._indices: deque[Any] | None = deque() if record_indices else None
        self._stateful = hasattr(loader, "state_dict") and hasattr(loader, "load_state_dict")
        self._indexed = _is_indexed(loader)
        # An `__iter__` of its own may read its indices late, or not make one batch of each.
        self._seeks = self._indexed and type(loader).__iter__ is DataLoader.__iter__
        self._shares = [s for s in samplers_of(loader) if isinstance(s, ShardSampler)]
        owners = (*parts_of(loader), *samplers_of(loader), *(s.source for s in self._shares))
        owned = (getattr(owner, "generator", None) for owner in owners)
        self._generators = [g for g in owned if isinstance(g, torch.Generator)]
        self._at_pass_start: dict[str, Any] | None = None
        self._resumed: dict[str, Any] | None = None

    def size(self) -> int | None:
        return length_of(self._loader)

    def size_of(self, shard: Any) -> int | None:
        for sampler in self._shares:
            sampler.shard = shard
        return self.size()

    def size_is_exact(self) -> bool:
        return all(
            _is_indexed(part) or isinstance(part, Sequence) for part in parts_of(self._loader)
        )

    def iterate(self, epoch: int, skip: int, may_shuffle: bool, shard: Any) -> Iterator[Any]:
        for share in self._shares:
            share.shard, share.may_shuffle = shard, may_shuffle
        for sampler in samplers_of(self._loader):
            if hasattr(sampler, "set_epoch"):
                sampler.set_epoch(epoch)
        resumed, self._resumed = self._resumed, None
        start = resumed and (resumed["pass_start"] if skip else resumed["now"])
        self._at_pass_start = start or self._order_state()
        if resumed and self._stateful:
            self._loader.load_state_dict(resumed["loader"])
            skip = 0
        batches = self._start(skip, may_shuffle, start)
        if resumed and skip:
            self._restore_generators(resumed["now"])
        return batches

    def take_indices(self) -> list[int]:
        if not self._indices:
            return []
        indices = self._indices.popleft()
        listed = list(indices) if hasattr(indices, "__iter__") else [indices]
        return [int(i) for i in listed] if all(hasattr(i, "__index__") for i in listed) else []

    def state_dict(self) -> dict[str, Any] | None:
        if not (self._stateful or self._generators or self._keeps_workers()):
            return None
        return self._resumed or {
            "pass_start": self._at_pass_start,
            "now": self._order_state(),
            "loader": self._loader.state_dict() if self._stateful else None,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._resumed = state

    def resume_caveat(self) -> str:
        if self._stateful or isinstance(self._loader, Sequence):
            return ""
        if not self._seeks:
            return "the stream is replayed up to its position"
        if self._loader.num_workers:
            return "the samples are exact, but random draws inside workers are not"
        return ""

    def _start(self, skip: int, may_shuffle: bool, start: dict[str, Any] | None) -> Iterator[Any]:
        loader, source = self._loader, None
        unread = skip if self._seeks else 0
        if self._indexed and (unread or not may_shuffle or self._indices is not None):
            source = IndexSource(indices_of(loader, may_shuffle), unread, self._indices)
            loader = with_indices_from(loader, source)
        if start:
            # Workers that persist draw their seed in the first pass only, so not again from here.
            if self._keeps_workers():
                with torch.random.fork_rng(devices=[]):
                    if unread:
                        iter(self._loader)
                    if start["workers_started"]:
                        iter(loader)
            self._restore_generators(start)
        gathers = self._fast_paths and can_gather(loader)
        batches = gather_batches(loader, loader.batch_sampler) if gathers else iter(loader)
        if source:
            source.catch_up()
        deque(islice(batches, skip - unread), maxlen=0)
        return batches

    def _keeps_workers(self) -> bool:
        return bool(getattr(self._loader, "persistent_workers", False))

    def _order_state(self) -> dict[str, Any]:
        return {
            "generators": [generator.get_state() for generator in self._generators],
            "workers_started": getattr(self._loader, "_iterator", None) is not None,
        }

    def _restore_generators(self, state: dict[str, Any]) -> None:
        for generator, saved in zip(self._generators, state["generators"], strict=False):
            generator.set_state(saved)


def adapt_loaders(given: Any, stage: str, *, fast_paths: bool) -> list[LoaderAdapter]:
    """The loaders in what a user gave for a stage. Several training loaders are read in step."""
    if given is None or (isinstance(given, list | tuple) and not given and stage != "train"):
        return []
    if not is_collection(given):
        if not hasattr(given, "__iter__") and not hasattr(given, "__getitem__"):
            raise MisconfigurationException(
                f"the {stage} loader is a {type(given).__name__}, which cannot be iterated"
            )
        return [LoaderAdapter(given, fast_paths=fast_paths, record_indices=stage == "predict")]
    if stage == "train":
        return adapt_loaders(_combine(given), stage, fast_paths=fast_paths)
    parts = given.values() if isinstance(given, Mapping) else given
    return [a for part in parts for a in adapt_loaders(part, stage, fast_paths=fast_paths)]


def stop_workers(given: Any) -> None:
    """Ends the persistent workers of the loaders in what a user gave."""
    if isinstance(given, DataLoader):
        given._iterator = None
    elif is_collection(given):
        for part in given.values() if isinstance(given, Mapping) else given:
            stop_workers(part)


def _combine(given: Any) -> Any:
    if not is_collection(given):
        return given
    if isinstance(given, Mapping):
        return CombinedLoader(list(map(_combine, given.values())), list(given))
    return CombinedLoader(list(map(_combine, given)))
