"""Finds every config class, registry and alias in the package."""

import functools
import importlib
import pkgutil
import sys
from types import ModuleType
from typing import Any, get_origin

import nshtrainer
from nshtrainer import _native
from nshtrainer._config import Config, Registry
from nshtrainer._config.tables import class_of


def package_modules() -> list[ModuleType]:
    """Imports the public modules, and returns them with the private ones that they load."""
    for module in pkgutil.walk_packages(nshtrainer.__path__, "nshtrainer."):
        if "._" not in module.name:
            importlib.import_module(module.name)
    return [sys.modules[name] for name in sorted(sys.modules) if name.startswith("nshtrainer.")]


@functools.cache
def config_exports() -> dict[str, Any]:
    """What `nshtrainer.configs` holds, by name."""
    exports = {
        name: value
        for module in package_modules()
        for name, value in vars(module).items()
        if not name.startswith("_") and _is_exported(name, value)
    }
    exports.update((name, class_of(name)) for name in _native.config.table_names())
    return dict(sorted(exports.items()))


def _is_exported(name: str, value: Any) -> bool:
    if get_origin(value) is not None:
        return name.endswith("Config")
    if isinstance(value, type):
        return issubclass(value, Config) and value is not Config
    return isinstance(value, Registry)
