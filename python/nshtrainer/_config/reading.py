"""Reading configs from JSON, YAML, TOML and Python."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

from pydantic import ValidationError

from nshtrainer import _native
from nshtrainer._config.adapter import adapter_for
from nshtrainer._config.errors import ConfigError, with_source
from nshtrainer._config.optional import import_optional

_T = TypeVar("_T")

Format: TypeAlias = Literal["json", "yaml", "toml"]
AnyPath: TypeAlias = str | os.PathLike[str]

_FORMATS: dict[str, Format] = {".yaml": "yaml", ".yml": "yaml", ".toml": "toml"}
_SPELLED_NUMBERS = ("Infinity", "-Infinity", "NaN")


def read_file(path: AnyPath, file_format: Format | None = None) -> dict[str, Any]:
    """The fields in a file, whose extension gives its format unless that is named."""
    with open(path, "rb") as file:
        content = file.read(_native.config.MAX_BYTES + 1)
    file_format = file_format or _FORMATS.get(Path(path).suffix.lower(), "json")
    return parse(content, file_format, os.fspath(path))


def parse(content: str | bytes, file_format: Format, source: str) -> dict[str, Any]:
    """The fields in a document; raises a ConfigError that names `source`."""
    content = content.encode() if isinstance(content, str) else content
    too_deep = f"nested deeper than {_native.config.MAX_NESTING}"
    try:
        if len(content) > _native.config.MAX_BYTES:
            raise ValueError("larger than 16 MB")
        tree = _parse(content, file_format)
        if tree is None:
            raise ValueError("it is empty")
        if not isinstance(tree, dict):
            raise ValueError(f"expected a mapping of fields, got {type(tree).__name__}")
        if _depth(tree) > _native.config.MAX_NESTING:
            raise ValueError(too_deep)
    except RecursionError:
        raise ConfigError(f"{source}: {too_deep}") from None
    except ValueError as error:
        raise ConfigError(f"{source}: {str(error).removeprefix(': ')}") from None
    tree.pop("$schema", None)
    return tree


def validate_from(cls: type[_T], tree: Any, source: str) -> _T:
    """Validates what was read from `source`, which any error then names."""
    adapter = adapter_for(cls)
    # JSON spells infinity as text. It is a number again, unless a field refuses it as one.
    revived: list[float] = []
    with_numbers = _revive(tree, revived, set())
    try:
        try:
            return adapter.validate_python(with_numbers)
        except ValidationError as error:
            refused = {id(line["input"]) for line in error.errors()}
            as_text = {index for index, number in enumerate(revived) if id(number) in refused}
            if not as_text:
                raise
        return adapter.validate_python(_revive(tree, [], as_text))
    except ValidationError as error:
        raise with_source(error, source) from None


def config_in(namespace: Mapping[str, Any], source: str) -> Any:
    """What a Python module's `__create_config__()` returns, or else its `__config__`."""
    if "__create_config__" in namespace:
        return namespace["__create_config__"]()
    if "__config__" in namespace:
        return namespace["__config__"]
    raise ConfigError(f"{source}: it defines neither __create_config__() nor __config__")


def _parse(content: bytes, file_format: Format) -> Any:
    if file_format == "json":
        return _native.config.parse_json(content, "")
    if file_format == "yaml":
        import_optional("yaml", extra="yaml")
        from nshtrainer._config.yaml_text import read_yaml

        return read_yaml(content)
    toml = import_optional("tomllib" if sys.version_info >= (3, 11) else "tomli", extra="toml")
    return toml.loads(content.decode("utf-8-sig")) or None


def _depth(tree: Any) -> int:
    if not isinstance(tree, dict | list):
        return 0
    return 1 + max(map(_depth, tree.values() if isinstance(tree, dict) else tree), default=0)


def _revive(tree: Any, revived: list[float], as_text: set[int]) -> Any:
    if type(tree) is dict:
        return {key: _revive(item, revived, as_text) for key, item in tree.items()}
    if type(tree) in (list, tuple):
        return type(tree)(_revive(item, revived, as_text) for item in tree)
    if not isinstance(tree, str) or tree not in _SPELLED_NUMBERS:
        return tree
    revived.append(float(tree))
    return tree if len(revived) - 1 in as_text else revived[-1]
