"""The engine's metric maps as dicts."""

import functools
from typing import Any

import torch


class MetricView(dict[str, torch.Tensor]):
    """The values as they were when it was made. Changes to it reach the engine."""

    def __init__(self, metric_log: Any, which: str) -> None:
        super().__init__(metric_log.tensors(which))
        self._write = functools.partial(metric_log.set, which)

    def __setitem__(self, name: str, value: torch.Tensor) -> None:
        self._write(name, value)
        super().__setitem__(name, value)

    def __delitem__(self, name: str) -> None:
        super().__delitem__(name)
        self._write(name, None)

    def update(self, *args: Any, **kwargs: Any) -> None:
        for name, value in dict(*args, **kwargs).items():
            self[name] = value

    def pop(self, name: str, /, *default: Any) -> Any:
        self._write(name, None)
        return super().pop(name, *default)

    def clear(self) -> None:
        for name in list(self):
            del self[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
