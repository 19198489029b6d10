"""Every config class, registry and `...Config` alias, in one flat namespace."""

from typing import Any as _Any


def __getattr__(name: str) -> _Any:
    # Tools probe modules for names such as `__path__`, which should not load the whole package.
    if name == "__all__" or not name.startswith("_"):
        from nshtrainer._config.exports import config_exports

        exports = {"__all__": list(config_exports()), **config_exports()}
        if name in exports:
            return exports[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
