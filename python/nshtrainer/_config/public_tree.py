"""Hyperparameters as the plain data that files, checkpoints and loggers store."""

import dataclasses
import functools
import numbers
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum
from types import SimpleNamespace
from typing import Any, TypeVar

from pydantic import BaseModel, Secret, SecretBytes, SecretStr
from pydantic_core import to_jsonable_python

from nshtrainer._config.adapter import adapter_for

_T = TypeVar("_T")

Fallback = Callable[[Any], Any]

_PLAIN = frozenset({str, int, float, bool, type(None)})
_SECRETS = (Secret, SecretBytes, SecretStr)


def to_public_tree(hparams: Any, fallback: Fallback = repr) -> Any:
    """A pydantic model, dataclass, namespace or mapping as JSON's types, without its secrets.

    Infinities and NaN stay numbers, and what has no JSON form becomes `fallback(value)`.
    """
    if type(hparams) in _PLAIN:
        return hparams
    if isinstance(hparams, BaseModel):
        return _dump_model(hparams, fallback)
    if isinstance(hparams, Namespace | SimpleNamespace):
        return to_public_tree(vars(hparams), fallback)
    if dataclasses.is_dataclass(hparams) and not isinstance(hparams, type):
        names = (field.name for field in dataclasses.fields(hparams) if field.init)
        return to_public_tree({name: getattr(hparams, name) for name in names}, fallback)
    if isinstance(hparams, Mapping):
        public = ((key, item) for key, item in hparams.items() if not isinstance(item, _SECRETS))
        return {str(to_public_tree(key)): to_public_tree(item, fallback) for key, item in public}
    if isinstance(hparams, list | tuple | set | frozenset):
        return [to_public_tree(item, fallback) for item in hparams]
    return _dump_leaf(hparams, fallback)


def from_public_tree(cls: type[_T], tree: Any, strict: bool | None = None) -> _T:
    """The pydantic model or dataclass that `to_public_tree` stored.

    If `strict`, each value must have the very form that the class would store for it.
    """
    result = adapter_for(cls).validate_python(tree)
    if strict:
        _refuse_coercion(tree, to_public_tree(result), cls.__name__)
    return result


def _dump_leaf(value: Any, fallback: Fallback) -> Any:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Enum):
        return to_public_tree(value.value, fallback)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        return to_public_tree(value.item(), fallback)
    if isinstance(value, Iterator):  # Dumping it would use it up.
        return fallback(value)
    try:
        return to_jsonable_python(value)
    except ValueError:
        return fallback(value)


def _dump_model(model: BaseModel, fallback: Fallback) -> Any:
    options: dict[str, Any] = {"by_alias": True, "round_trip": True, "warnings": False}
    exact = model.model_dump(**options)
    if _holds_iterator(exact):
        return to_public_tree(exact, fallback)
    dump_other = functools.partial(to_public_tree, fallback=fallback)
    try:
        return _mend(model.model_dump(mode="json", fallback=dump_other, **options), exact)
    except ValueError:
        return to_public_tree(exact, fallback)


def _holds_iterator(dump: Any) -> bool:
    if isinstance(dump, dict | list | tuple):
        items = dump.values() if isinstance(dump, dict) else dump
        return any(_holds_iterator(item) for item in items if type(item) not in _PLAIN)
    return isinstance(dump, Iterator)


def _all_text(items: Iterable[Any]) -> bool:
    return set(map(type, items)) <= {str}


def _mend(dumped: Any, exact: Any) -> Any:
    """Undoes what pydantic's JSON mode does to secrets (stars) and to infinities (null)."""
    if type(exact) in _PLAIN and dumped is not None:
        return dumped
    if isinstance(dumped, dict) and isinstance(exact, dict) and len(dumped) == len(exact):
        pairs = zip(dumped.items(), exact.values(), strict=True)
        return {key: _mend(a, b) for (key, a), b in pairs if not isinstance(b, _SECRETS)}
    if isinstance(dumped, list) and isinstance(exact, list | tuple) and len(dumped) == len(exact):
        return list(map(_mend, dumped, exact)) if not _all_text(exact) else dumped
    return float(exact) if dumped is None and isinstance(exact, float) else dumped


def _refuse_coercion(given: Any, stored: Any, path: str) -> None:
    if isinstance(given, Mapping) and isinstance(stored, dict):
        for key in given.keys() & stored.keys():
            _refuse_coercion(given[key], stored[key], f"{path}.{key}")
    elif isinstance(given, list | tuple) and isinstance(stored, list):
        for index, pair in enumerate(zip(given, stored, strict=False)):
            _refuse_coercion(*pair, f"{path}[{index}]")
    elif given is not None:
        forms = (type(to_public_tree(given)), type(stored))
        if forms[0] is not forms[1] and forms != (int, float):
            raise ValueError(f"{path}: expected {forms[1].__name__}, got {given!r}")
