"""Makes a wheel require the torch that it was built with, since it loads beside no other.

This is a metadata plugin of scikit-build-core, named in pyproject.toml.
"""

from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, version
from typing import Any


class TorchPin:
    """Gives the `dependencies` of pyproject.toml, where `torch` is the range that can be built."""

    def build_state(self, build_state: str) -> None:
        self._is_source = build_state == "sdist"

    def dynamic_metadata(self, settings: Mapping[str, Any], _project: object) -> dict[str, Any]:
        torch = settings["torch"] if self._is_source else f"torch=={_installed_torch()}"
        return {"dependencies": [torch, *settings["others"]]}

    def dynamic_wheel(self, _settings: object) -> dict[str, bool]:
        return {"dependencies": True}


def _installed_torch() -> str:
    try:
        # One release's builds for the CPU and for each CUDA differ only after the plus.
        return version("torch").partition("+")[0]
    except PackageNotFoundError:
        raise SystemExit("Install torch first, or leave out --no-build-isolation.") from None
