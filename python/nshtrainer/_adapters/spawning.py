"""Starting ranks as new interpreters, each for one entry point."""

import contextlib
import os
import pickle
import sys
import traceback
from collections.abc import Iterator
from multiprocessing import spawn
from typing import IO, Any

from nshtrainer._adapters import parcel
from nshtrainer.utilities.exceptions import MisconfigurationException

_BOOTSTRAP = (
    f"import sys; sys.path[:] = sys.argv[4:]; import {__name__} as m; m.main(*sys.argv[1:4])"
)
_importing_main = False


class Spawner:
    """What rank 0 hands to the others. It is kept in memory, since a config may hold secrets."""

    def __init__(self, parcel_file: IO[bytes], *other_files: IO[bytes]) -> None:
        self._files = (parcel_file, *other_files)

    def command(self) -> list[str]:
        """What each rank runs."""
        interpreter = [os.fsdecode(word) for word in spawn.get_command_line()[:-3]]
        paths = [f"/proc/{os.getpid()}/fd/{file.fileno()}" for file in self._files]
        return [*interpreter, "-c", _BOOTSTRAP, *paths, *map(os.fspath, sys.path)]

    def release(self) -> None:
        """Frees the parcel, once every rank has read it."""
        self._files[0].truncate(0)


@contextlib.contextmanager
def spawner_for(trainer: Any, call: tuple[Any, Any]) -> Iterator[Spawner]:
    """Packs the call. If the block fails since a rank could not unpack it, the error says why."""
    with _memory_file() as parcel_file, _memory_file() as origin, _memory_file() as complaints:
        preparation = spawn.get_preparation_data("rank")
        preparation["authkey"] = bytes(preparation["authkey"])
        pickle.dump(preparation, origin)
        origin.flush()
        parcel.pack(trainer, call, parcel_file)
        parcel_file.flush()
        try:
            yield Spawner(parcel_file, origin, complaints)
        except Exception:
            if complaint := complaints.read().decode():
                raise MisconfigurationException(
                    f"a spawned rank could not start: {complaint}"
                ) from None
            raise


def require_main_guard() -> None:
    """Raises if a spawned rank has come to an entry point merely by importing the script."""
    if _importing_main:
        raise MisconfigurationException(
            "each spawned rank imports the script, so put its training under "
            "`if __name__ == '__main__':`"
        )


def main(parcel_path: str, origin_path: str, complaints_path: str) -> None:
    """The program of a spawned rank."""
    try:
        with open(origin_path, "rb") as file:
            _import_main(pickle.load(file))
        with open(parcel_path, "rb") as file:
            contents = parcel.unpack(file)
    except Exception:
        with open(complaints_path, "w") as complaints:
            traceback.print_exc(file=complaints)
        sys.exit(1)
    parcel.run(contents)


def _import_main(preparation: dict[str, Any]) -> None:
    global _importing_main
    # A trainer at the top of the script must not take itself for this rank.
    hidden = {name: os.environ.pop(name) for name in ("NSHTRAINER_LAUNCHED", "WORLD_SIZE")}
    sys.modules["__main__"].__file__ = __file__  # Nor take this for an interactive session.
    _importing_main = True
    spawn.prepare(preparation)
    _importing_main = False
    os.environ.update(hidden)


def _memory_file() -> IO[bytes]:
    return open(os.memfd_create("nshtrainer"), "w+b")
