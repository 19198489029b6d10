"""What the clients of outside services share."""

import contextlib
from collections.abc import Iterator

from nshtrainer._output import logger


def describe_failure(error: Exception, secret: str | None = None) -> str:
    """The error's message, without the secret, which HTTP clients quote if it is malformed."""
    message = f"{type(error).__name__}: {error}"
    for part in (secret or "").split():
        message = message.replace(part, "***")
    return message


@contextlib.contextmanager
def only_warn(action: str, secret: str | None = None) -> Iterator[None]:
    """Turns a failure into a warning, since no service may end a run."""
    try:
        yield
    except Exception as error:
        logger.warning(
            "cannot %s, and the run goes on: %s", action, describe_failure(error, secret)
        )
