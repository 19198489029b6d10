"""What ranks other than 0 get in place of a logger's `experiment`."""

from typing import Any


class SilentExperiment:
    """Takes any chain of attributes, items and calls, and does nothing."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self

    def __getitem__(self, key: Any) -> Any:
        return self

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    __iter__ = None  # Or `__getitem__` would make it an endless sequence.
