"""`torch.save` and `torch.load`, for the objects that only Python can write or rebuild."""

import errno
import io
import os
import pickle
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, cast

import torch

from nshtrainer import _native

AnyPath = str | os.PathLike[str]

# Building these runs no code but their own, which only stores the arguments.
_COMMON_HYPERPARAMETERS: list[Any] = [Namespace, type(Path())]


def existing(path: AnyPath) -> Path:
    """The path, or a FileNotFoundError."""
    if not os.path.exists(path):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
    return Path(path)


def serialize(state: Any, write: Callable[[Any], None]) -> None:
    """Hands the bytes of `torch.save` to `write`."""
    torch.save(state, cast(IO[bytes], SimpleNamespace(write=write, flush=lambda: None)))


class _TensorlessPickler(pickle.Pickler):
    def persistent_id(self, obj: Any) -> None:
        if isinstance(obj, torch.Tensor) or torch.is_storage(obj):
            raise pickle.PicklingError


def opcodes_of(value: Any) -> bytes | None:
    """A pickle without its first and last opcode, or None if only `torch.save` can write it."""
    pickled = io.BytesIO()
    try:
        _TensorlessPickler(pickled, protocol=2).dump(value)
    except pickle.PicklingError:
        return None
    return pickled.getvalue()[2:-1]


def read(path: AnyPath, map_location: Any, weights_only: bool | None) -> Any:
    """A file's content. The native reader always goes first, since it alone detects damage."""
    state = _native.checkpoint.read_if_plain(existing(path))
    if state is not None and map_location in (None, "cpu"):
        return state
    del state
    with torch.serialization.safe_globals(_COMMON_HYPERPARAMETERS):
        return torch.load(path, map_location or "cpu", weights_only=weights_only is not False)
