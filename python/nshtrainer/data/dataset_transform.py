"""Datasets whose items pass through a function."""

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, cast

from torch.utils.data import IterableDataset

__all__ = ["transform", "transform_with_index"]

_Dataset = TypeVar("_Dataset")


def transform(
    dataset: _Dataset, transform: Callable[[Any], Any], *, deepcopy: bool = False
) -> _Dataset:
    """The dataset with `transform(item)` for each item, given a deep copy of it if asked.

    Its length, its attributes and `isinstance` are those of the dataset.
    """
    return cast(_Dataset, _Transformed(dataset, transform, False, deepcopy))


def transform_with_index(
    dataset: _Dataset, transform: Callable[[Any, int], Any], *, deepcopy: bool = False
) -> _Dataset:
    """Like `transform`, with `transform(item, index)`."""
    return cast(_Dataset, _Transformed(dataset, transform, True, deepcopy))


class _Transformed:
    __slots__ = ("__parts", "__weakref__")
    __parts: tuple[Any, Callable[..., Any], bool, bool]

    def __init__(self, dataset: Any, function: Any, with_index: bool, deepcopy: bool) -> None:
        object.__setattr__(self, "_Transformed__parts", (dataset, function, with_index, deepcopy))

    def __apply(self, item: Any, index: Any) -> Any:
        _, function, with_index, deepcopy = self.__parts
        item = copy.deepcopy(item) if deepcopy else item
        return function(item, index) if with_index else function(item)

    def __getitem__(self, index: Any) -> Any:
        return self.__apply(self.__parts[0][index], index)

    # A DataLoader prefers this to `__getitem__`, and would otherwise reach the dataset's own.
    def __getitems__(self, indices: Sequence[Any]) -> list[Any]:
        fetch = getattr(self.__parts[0], "__getitems__", None)
        items = fetch(indices) if fetch else None
        if not isinstance(items, list):  # Some datasets return a finished batch.
            return [self[index] for index in indices]
        return [self.__apply(item, index) for item, index in zip(items, indices, strict=True)]

    def __iter__(self) -> Iterator[Any]:
        dataset = self.__parts[0]
        if isinstance(dataset, IterableDataset) or not hasattr(dataset, "__len__"):
            return (self.__apply(item, index) for index, item in enumerate(dataset))
        return (self[index] for index in range(len(dataset)))

    def __len__(self) -> int:
        return len(self.__parts[0])

    def __bool__(self) -> bool:
        return bool(self.__parts[0])

    def __add__(self, other: Any) -> Any:
        return self.__class__.__add__(self, other)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self.__parts[0].__class__

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # The dataset's own `__deepcopy__`, say, would drop the function.
            raise AttributeError(name)
        return getattr(self.__parts[0], name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.__parts[0], name, value)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return _Transformed, self.__parts

    def __repr__(self) -> str:
        return f"transform({self.__parts[0]!r}, {self.__parts[1]!r})"
