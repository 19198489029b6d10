"""Several training loaders read as one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch

_ENDED = object()


def length_of(loader: Any) -> int | None:
    """The loader's length, if it has one."""
    try:
        return len(loader)
    except (TypeError, NotImplementedError):
        return None


def _is_loader(value: object) -> bool:
    is_batch = isinstance(value, Sequence | Mapping | torch.Tensor) or hasattr(value, "__array__")
    return hasattr(value, "__iter__") and not is_batch and not hasattr(value, "to")


def is_collection(value: object) -> bool:
    """Whether this holds loaders, as opposed to being one: a list of batches is a loader too."""
    if not isinstance(value, list | tuple | Mapping) or not value:
        return False
    parts = value.values() if isinstance(value, Mapping) else value
    return all(_is_loader(part) or is_collection(part) for part in parts)


class CombinedLoader:
    """Gives a batch of each loader at once. Shorter ones start again until the longest ends."""

    def __init__(self, loaders: list[Any], names: list[str] | None = None) -> None:
        self.loaders = loaders
        self._names = names

    def __len__(self) -> int:
        return max(map(len, self.loaders))

    def __iter__(self) -> Iterator[Any]:
        return self._generate([iter(loader) for loader in self.loaders])

    def _generate(self, streams: list[Iterator[Any]]) -> Iterator[Any]:
        unfinished = set(range(len(streams)))
        while True:
            parts = [next(stream, _ENDED) for stream in streams]
            ended = [index for index, part in enumerate(parts) if part is _ENDED]
            unfinished.difference_update(ended)
            if not unfinished:
                return
            for index in ended:
                streams[index] = iter(self.loaders[index])
                parts[index] = next(streams[index], _ENDED)
                if parts[index] is _ENDED:
                    return
            yield dict(zip(self._names, parts, strict=True)) if self._names else parts
