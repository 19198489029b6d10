"""Letting any module bring callbacks with it."""

from collections.abc import Iterable
from typing import Any

import torch


class CallbackRegistrarModuleMixin:
    """Gives a module, submodule or data module `register_callback`."""

    def register_callback(self, callback: Any = None) -> None:
        """Adds a callback, an iterable of them, or a function that returns either, to each run."""
        if isinstance(callback, Iterable):
            callback = list(callback)
        vars(self).setdefault("_registered_callbacks", []).append(callback)


def as_callbacks(given: Any) -> list[Any]:
    """None, a callback, an iterable of them, or a function that returns those, as a list."""
    if callable(given) and not hasattr(given, "state_dict"):
        given = given()
    if isinstance(given, Iterable):
        return list(given)
    return [] if given is None else [given]


def registered_callbacks(module: torch.nn.Module, datamodule: object) -> list[Any]:
    """Those of the module, of the data module, and then of the module's descendants."""
    itself, *descendants = module.modules()
    return [
        callback
        for owner in (itself, datamodule, *descendants)
        if isinstance(owner, CallbackRegistrarModuleMixin)
        for entry in vars(owner).get("_registered_callbacks", ())
        for callback in as_callbacks(entry)
    ]
