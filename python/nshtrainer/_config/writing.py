"""Writing configs as JSON, YAML and TOML, without their secrets."""

import os
from typing import Any

from pydantic import BaseModel

from nshtrainer import _native
from nshtrainer._config.errors import ConfigError
from nshtrainer._config.optional import import_optional
from nshtrainer._config.public_tree import to_public_tree
from nshtrainer._config.reading import AnyPath


def format_json(config: Any, schema_uri: str | None = None, indent: int | None = 4) -> str:
    """JSON as C++ writes it; on one line if `indent` is None."""
    tree = _savable_tree(config)
    tree = tree if schema_uri is None else {"$schema": schema_uri, **tree}
    return str(_native.config.format_json(tree, -1 if indent is None else indent))


def format_yaml(config: BaseModel, schema_uri: str | None, indent: int) -> str:
    """YAML that readers of both versions of the language take the same way."""
    header = "" if schema_uri is None else f"# yaml-language-server: $schema={schema_uri}\n"
    import_optional("yaml", extra="yaml")
    from nshtrainer._config.yaml_text import write_yaml

    return header + write_yaml(_savable_tree(config), indent)


def format_toml(config: BaseModel) -> str:
    """TOML, which has no null: a None is left out, if that loads back as None."""
    tree = _savable_tree(config)
    without_nulls = _without_nulls(tree)
    loaded = to_public_tree(config.model_validate(without_nulls))
    if (path := _lost_null(tree, loaded, type(config).__name__)) is not None:
        raise ConfigError(f"{path} is None, which TOML cannot hold; use JSON or YAML")
    return str(import_optional("tomlkit", extra="toml").dumps(without_nulls))


def write_file(path: AnyPath, text: str) -> None:
    """Replaces the file atomically."""
    _native.config.write_file(os.fsencode(path), text.removesuffix("\n") + "\n")


def _savable_tree(config: Any) -> Any:
    return _narrow_integers(to_public_tree(config, fallback=_refuse_object))


def _refuse_object(value: object) -> Any:
    raise TypeError(f"a config file cannot hold a {type(value).__name__}")


def _narrow_integers(tree: Any) -> Any:
    """Integers too wide for 64 bits are written as text, which their fields read back."""
    if isinstance(tree, dict):
        return {key: _narrow_integers(item) for key, item in tree.items()}
    if isinstance(tree, list):
        return list(map(_narrow_integers, tree))
    return str(tree) if isinstance(tree, int) and not -(2**63) <= tree < 2**63 else tree


def _without_nulls(tree: Any) -> Any:
    if isinstance(tree, dict):
        return {key: _without_nulls(item) for key, item in tree.items() if item is not None}
    return list(map(_without_nulls, tree)) if isinstance(tree, list) else tree


def _lost_null(tree: Any, loaded: Any, path: str) -> str | None:
    if isinstance(tree, dict) and isinstance(loaded, dict):
        lost = (_lost_null(tree[key], loaded.get(key, ...), f"{path}.{key}") for key in tree)
    elif isinstance(tree, list) and isinstance(loaded, list):
        lost = (
            f"{path}[{index}]" if item is None else _lost_null(item, again, f"{path}[{index}]")
            for index, (item, again) in enumerate(zip(tree, loaded, strict=False))
        )
    else:
        return path if tree is None and loaded is not None else None
    return next(filter(None, lost), None)
