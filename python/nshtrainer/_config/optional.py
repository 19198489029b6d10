"""Packages that load on first use."""

import importlib
from types import ModuleType


def import_optional(name: str, extra: str) -> ModuleType:
    """The module, or an ImportError that gives the command which installs it."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ImportError(f"this needs {name}: pip install 'nshtrainer[{extra}]'") from error
