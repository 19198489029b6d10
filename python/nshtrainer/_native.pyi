"""The extension is private, and the package's own annotations are its interface."""

from typing import Any

def __getattr__(name: str) -> Any: ...
