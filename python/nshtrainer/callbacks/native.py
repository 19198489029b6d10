"""Python's view of a callback that is implemented in C++."""

import inspect
from collections.abc import Callable
from typing import Any, ClassVar

from nshtrainer import _native
from nshtrainer.callbacks.callback import HOOK_NAMES, Callback


class NativeCallback(Callback):
    """Wraps an `nt::Callback`. The engine calls it directly, except for overridden hooks.

    A subclass declared with `native="Name"` wraps the C++ callbacks of that class that configs
    build. Its `__init__` is not run for those.
    """

    wrappers: ClassVar[dict[str, type["NativeCallback"]]] = {}

    def __init_subclass__(cls, native: str | None = None) -> None:
        super().__init_subclass__()
        if native:
            cls.wrappers[native] = cls

    def __init__(self, native: Any) -> None:
        self._native = native

    def __getstate__(self) -> dict[str, Any]:
        lent = ("_native", "_running_in", "log", "log_dict")
        return {
            "attributes": {name: value for name, value in vars(self).items() if name not in lent},
            "recipe": self._recipe(),
            "state": self._native_state(),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved["attributes"])
        self._native = self._build(saved["recipe"])
        if saved["state"]:
            self._restore(saved["state"])

    def _recipe(self) -> Any:
        """What `_build` needs, besides this object's attributes, to make the C++ half of a copy."""
        return _native.callbacks.origin_of(self._native)

    def _build(self, recipe: Any) -> Any:
        return _native.callbacks.from_origin(recipe)

    def _native_state(self) -> Any:
        return self._native.state_dict()

    def _restore(self, state: Any) -> None:
        self._native.load_state_dict(state)

    @property
    def state_key(self) -> str:
        return str(self._native.state_key())

    def state_dict(self) -> dict[str, Any]:
        return self._native.state_dict() or {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._native.load_state_dict(state_dict)

    def on_checkpoint_saved(
        self, ckpt_path: Any, metadata_path: Any, trainer: Any, pl_module: Any
    ) -> None:
        self._native.call("on_checkpoint_saved", trainer._native, ckpt_path, metadata_path)


def _forwarding(name: str) -> Callable[..., None]:
    def hook(self: NativeCallback, trainer: Any, pl_module: Any, *args: Any, **named: Any) -> None:
        if named:
            signature = inspect.signature(getattr(Callback, name))
            args = signature.bind(self, trainer, pl_module, *args, **named).args[3:]
        self._native.call(name, trainer._native, *args)

    return hook


for _name in set(HOOK_NAMES) - vars(NativeCallback).keys():
    setattr(NativeCallback, _name, _forwarding(_name))
