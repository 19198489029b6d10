"""Torch's `SummaryWriter`, adding to a native logger's file so that a resume rewinds both."""

import weakref
from typing import Any

from torch.utils.tensorboard import FileWriter, SummaryWriter


class _EventSink:
    """What a `FileWriter` asks of its `event_writer`."""

    def __init__(self, native: Any) -> None:
        self._native = native
        self.flush = self.close = native.save
        weakref.finalize(self, native.save)

    def get_logdir(self) -> str:
        return str(self._native.log_dir())

    def add_event(self, event: Any) -> None:
        self._native.log_event(event.SerializeToString())


class SharedSummaryWriter(SummaryWriter):
    """Sends its events to a native logger."""

    def __init__(self, native: Any) -> None:
        self._shared = FileWriter.__new__(FileWriter)  # Its `__init__` would open a second file.
        self._shared.event_writer = _EventSink(native)
        super().__init__(str(native.log_dir()))

    def _get_file_writer(self) -> FileWriter:
        writers: Any = self.all_writers or {self.log_dir: self._shared}
        self.all_writers = writers
        return self._shared
