"""Rewrites the files that derive from the C++ tables: `python -m nshtrainer._config.generate`."""

import importlib
import pkgutil
from pathlib import Path

import nshtrainer
from nshtrainer._config.stubs import fields_stub

_PACKAGE = Path(nshtrainer.__file__).parent


def generated_files() -> dict[Path, str]:
    """What each generated file of a source checkout should hold."""
    for module in pkgutil.walk_packages(nshtrainer.__path__, "nshtrainer."):
        if "._" not in module.name:
            importlib.import_module(module.name)
    return {_PACKAGE / "_config" / "fields.pyi": fields_stub()}


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, encoding="utf-8")
