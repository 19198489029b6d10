"""Where the engine's messages and console output go in Python."""

import contextlib
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from nshtrainer import _native

logger = logging.getLogger("nshtrainer")

_LEVELS = (logging.INFO, logging.WARNING, logging.ERROR)
_NOTEBOOK_WIDTH = 110


class _UnlessConfigured(logging.Handler):
    """Prints to standard error, until the program sets up logging of its own."""

    def emit(self, record: logging.LogRecord) -> None:
        if not logging.getLogger().handlers and len(logger.handlers) == 1:
            print(f"{record.levelname.lower()}: {record.getMessage()}", file=sys.stderr)


def _keep(level: int, message: str) -> None:
    severity = sum(level >= threshold for threshold in _LEVELS[1:])
    _native.write_to_message_files(severity, message.encode(errors="replace"))


def _keep_in_run_folder(record: logging.LogRecord) -> bool:
    if not hasattr(record, "from_engine"):
        _keep(record.levelno, record.getMessage())
    return True


@contextlib.contextmanager
def keeping_warnings() -> Iterator[None]:
    """Has each warning that Python shows written to the running entry point's folder too."""
    show = warnings.showwarning

    def keep_and_show(message: Any, category: type[Warning], *args: Any, **kwargs: Any) -> None:
        _keep(logging.WARNING, f"{category.__name__}: {message}")
        show(message, category, *args, **kwargs)

    warnings.showwarning = keep_and_show
    try:
        yield
    finally:
        if warnings.showwarning is keep_and_show:
            warnings.showwarning = show


logger.addFilter(_keep_in_run_folder)
logger.addHandler(_UnlessConfigured())
if logger.level == logging.NOTSET:
    logger.setLevel(logging.INFO)


def report(severity: int, message: bytes) -> None:
    """Logs one of the engine's messages."""
    logger.log(
        _LEVELS[severity], "%s", message.decode(errors="replace"), extra={"from_engine": True}
    )


def write(text: bytes) -> None:
    """Writes to whatever `sys.stdout` is now, in the characters that it can show."""
    if sys.stdout is not None:
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        sys.stdout.write(text.decode(errors="replace").encode(encoding, "replace").decode(encoding))
        sys.stdout.flush()


def width() -> int | None:
    """The columns of a terminal or notebook, or None for a file or pipe."""
    if type(sys.stdout).__module__.startswith("ipykernel"):
        return _NOTEBOOK_WIDTH
    try:
        return os.get_terminal_size(sys.stdout.fileno()).columns or 80
    except (AttributeError, OSError, ValueError):
        return None
