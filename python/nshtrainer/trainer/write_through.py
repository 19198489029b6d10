"""Copies of the engine's collections, whose changes reach the engine."""

import functools
from collections.abc import Callable, Iterable, MutableMapping
from typing import Any

import torch


class MetricView(dict[str, torch.Tensor]):
    """One of the engine's metric maps, with the values that it had when this was made."""

    def __init__(self, metric_log: Any, which: str) -> None:
        super().__init__(metric_log.tensors(which))
        self._write = functools.partial(metric_log.set, which)

    def __setitem__(self, name: str, value: torch.Tensor) -> None:
        self._write(name, value)
        super().__setitem__(name, value)

    def __delitem__(self, name: str) -> None:
        super().__delitem__(name)
        self._write(name, None)

    def pop(self, name: str, /, *default: Any) -> Any:
        self._write(name, None)
        return super().pop(name, *default)

    # Unlike a dict's own, these go through the methods above.
    update: Any = MutableMapping.update
    setdefault: Any = MutableMapping.setdefault
    popitem: Any = MutableMapping.popitem
    clear: Any = MutableMapping.clear

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def _then_assign(change: Callable[..., Any]) -> Any:
    def method(self: "ListView", *args: Any, **kwargs: Any) -> Any:
        result = change(self, *args, **kwargs)
        self._assign(list(self))
        return result

    return method


class ListView(list[Any]):
    """A list that hands its items to `assign` after each change."""

    __slots__ = ("_assign",)

    def __init__(self, items: Iterable[Any], assign: Callable[[list[Any]], None]) -> None:
        super().__init__(items)
        self._assign = assign

    append = _then_assign(list.append)
    clear = _then_assign(list.clear)
    extend = _then_assign(list.extend)
    insert = _then_assign(list.insert)
    pop = _then_assign(list.pop)
    remove = _then_assign(list.remove)
    reverse = _then_assign(list.reverse)
    sort = _then_assign(list.sort)
    __delitem__ = _then_assign(list.__delitem__)
    __iadd__ = _then_assign(list.__iadd__)
    __setitem__ = _then_assign(list.__setitem__)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)
