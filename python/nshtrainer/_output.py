"""Where the engine's messages and console output go in Python."""

import logging
import os
import sys

logger = logging.getLogger("nshtrainer")

_LEVELS = (logging.INFO, logging.WARNING, logging.ERROR)
_NOTEBOOK_WIDTH = 110


class _UnlessConfigured(logging.Handler):
    """Prints to standard error, until the program sets up logging of its own."""

    def emit(self, record: logging.LogRecord) -> None:
        if not logging.getLogger().handlers and len(logger.handlers) == 1:
            print(f"{record.levelname.lower()}: {record.getMessage()}", file=sys.stderr)


logger.addHandler(_UnlessConfigured())
if logger.level == logging.NOTSET:
    logger.setLevel(logging.INFO)


def report(severity: int, message: bytes) -> None:
    """Logs one of the engine's messages."""
    logger.log(_LEVELS[severity], "%s", message.decode(errors="replace"))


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
