"""The base of every profiler."""

import contextlib
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from nshtrainer import _native

Folder = str | os.PathLike[str] | None


class Profiler(ABC):
    """Measures actions: each hook, each phase of a loop, and whatever user code names.

    The report goes to `dirpath/{stage}-{filename}.txt`, or is printed if there is no `filename`.
    """

    def __init__(self, dirpath: Folder = None, filename: str | None = None) -> None:
        self.dirpath = dirpath
        self.filename = filename
        self._stage = "fit"
        self._local_rank: int | None = None

    @abstractmethod
    def start(self, action_name: str) -> None:
        """An action begins."""

    @abstractmethod
    def stop(self, action_name: str) -> None:
        """The latest action of this name ends."""

    @contextlib.contextmanager
    def profile(self, action_name: str) -> Iterator[str]:
        """Measures a block as an action."""
        self.start(action_name)
        try:
            yield action_name
        finally:
            self.stop(action_name)

    def summary(self) -> str:
        """The report, or empty text."""
        return ""

    def setup(self, stage: str, local_rank: int | None = None, log_dir: Folder = None) -> None:
        """An entry point begins."""
        self._stage, self._local_rank = stage, local_rank
        self.dirpath = self.dirpath or log_dir

    def describe(self) -> None:
        """Writes or prints the report."""
        if report := self.summary():
            self._output().publish(self._entry(), report)

    def teardown(self, stage: str | None) -> None:  # noqa: B027
        """The entry point has ended and been reported on."""

    def _output(self) -> Any:
        return _native.ProfileOutput(self.dirpath or ".", self.filename or "")

    def _entry(self) -> Any:
        return _native.ProfiledEntry(self._stage, self._local_rank)


class PassThroughProfiler(Profiler):
    """Measures nothing, and is never called by the trainer."""

    def start(self, action_name: str) -> None:
        pass

    def stop(self, action_name: str) -> None:
        pass
