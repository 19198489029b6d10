"""A config as the tree that C++ reads."""

import itertools
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from pathlib import PurePath
from typing import Any

from pydantic import BaseModel

from nshtrainer import _native
from nshtrainer._config.missing import MISSING
from nshtrainer._config.public_tree import to_public_tree
from nshtrainer._config.tables import FieldType, alternative, is_built_in, table_of

Foreign = Callable[[Any], Any]


def to_tree(config: BaseModel, foreign: Foreign | None = None) -> dict[str, Any]:
    """The fields of the config's table as plain data, secrets included.

    Where a registered field holds a config that is not exactly a built-in one, the tree holds
    `foreign(config)`: by default, its dump.
    """
    table = table_of(config)
    if table is None:
        raise TypeError(f"{type(config).__name__} is not a built-in config, nor derived from one")
    tree: dict[str, Any] = {table["tag_key"]: table["tag"]} if table["tag"] else {}
    for row in table["fields"]:
        value = getattr(config, row["name"])
        tree[row["name"]] = _plain(row["type"], value, foreign or to_public_tree)
    return tree


def format_duration(duration: timedelta) -> str:
    """The duration in ISO 8601."""
    return str(_native.config.format_duration(duration.total_seconds()))


def check_rules(config: BaseModel) -> None:
    """Raises a ValueError if the config breaks one of its table's rules across fields."""
    table = table_of(config)
    if table is None or not table["has_rules"]:
        return
    foreigners: list[BaseModel] = []
    tree = to_tree(config, foreigners.append)
    # C++ can hold a Python class only through an adapter; it checks the rules once it has one.
    if not foreigners:
        _native.config.validate(table["name"], tree)


def _is_foreign(config: BaseModel) -> bool:
    """A built-in config whose component only Python can build says so with `_needs_python`."""
    return not is_built_in(type(config)) or getattr(config, "_needs_python", lambda: False)()


def _refuse_ignored_factory(config: BaseModel) -> None:
    """C++ builds the config in a field of one fixed class, and would never call an override."""
    for cls in itertools.takewhile(lambda cls: not is_built_in(cls), type(config).__mro__):
        if factory := next((name for name in vars(cls) if name.startswith("create_")), None):
            raise ValueError(
                f"{cls.__name__} overrides {factory}, which this field does not call; register it "
                "under a name of its own, and list it in callbacks or loggers"
            )


def _plain(field_type: FieldType, value: Any, foreign: Foreign) -> Any:
    if value is None or type(value) in (bool, int, float, str):
        return value
    if value is MISSING:
        return None
    if field_type["kind"] == "any":
        return value
    if isinstance(value, BaseModel):
        if alternative(field_type, "registered") and _is_foreign(value):
            return foreign(value)
        _refuse_ignored_factory(value)
        return to_tree(value, foreign)
    if isinstance(value, PurePath | datetime):
        return to_public_tree(value)
    if isinstance(value, timedelta):
        return format_duration(value)
    if isinstance(value, list | tuple) and (sequence := alternative(field_type, "list", "tuple")):
        items = [_plain(sequence["members"][0], item, foreign) for item in value]
        return tuple(items) if sequence["kind"] == "tuple" else items
    if isinstance(value, Mapping) and (mapping := alternative(field_type, "map")):
        return {key: _plain(mapping["members"][0], item, foreign) for key, item in value.items()}
    return value
