"""A command line for any config; C++ interprets the arguments."""

import dataclasses
import os
import sys
from collections.abc import Sequence
from typing import Any, TypeVar, get_type_hints, overload

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from nshtrainer import _native
from nshtrainer._config.base import Config
from nshtrainer._config.json_schema import json_schema
from nshtrainer._config.public_tree import to_public_tree
from nshtrainer._config.reading import read_file, validate_from
from nshtrainer._config.registry import CLASS_KEY
from nshtrainer._config.writing import format_json

_T = TypeVar("_T")


@overload
def parse_command_line(defaults: type[_T], arguments: Sequence[str] | None = None) -> _T: ...
@overload
def parse_command_line(defaults: _T, arguments: Sequence[str] | None = None) -> _T: ...
def parse_command_line(defaults: Any, arguments: Sequence[str] | None = None) -> Any:
    """The config that `--config FILE` and `key.path=value` arguments make of `defaults`.

    `defaults` is a pydantic model or dataclass, or its class. As with argparse, `--help` and
    `--print-config` end the program, and a bad argument ends it with a message and status 2.
    """
    program = os.path.basename(sys.argv[0])
    try:
        return _parse(program, defaults, sys.argv[1:] if arguments is None else arguments)
    except (ValueError, OSError) as error:
        print(f"{program}: error: {error}", file=sys.stderr)
        raise SystemExit(2) from error


def _parse(program: str, defaults: Any, arguments: Sequence[str]) -> Any:
    cls = defaults if isinstance(defaults, type) else type(defaults)
    schema = json_schema(cls)
    tree, source, wants_help, wants_config = _native.config.read_command_line(
        [os.fsencode(argument) for argument in arguments],
        schema,
        _class_defaults(cls) if defaults is cls else _opened(defaults),
        lambda path: read_file(os.fsdecode(path)),
    )
    if wants_help:
        print(_native.config.format_help(program, schema, to_public_tree(tree)))
        raise SystemExit(0)
    config: Any = validate_from(cls, tree, os.fsdecode(source))
    if wants_config:
        print(format_json(config))
        raise SystemExit(0)
    return config


def _opened(value: Any) -> Any:
    """A value with its configs as dicts that C++ can edit. Secrets and live objects stay."""
    if isinstance(value, BaseModel):
        names = type(value).model_fields
        held = {names[key].alias or key: item for key, item in vars(value).items() if key in names}
        return _opened(held) | ({CLASS_KEY: type(value)} if isinstance(value, Config) else {})
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = dataclasses.fields(value)
        return _opened({field.name: getattr(value, field.name) for field in fields if field.init})
    if type(value) is dict:
        return {key: _opened(item) for key, item in value.items()}
    return type(value)(map(_opened, value)) if type(value) in (list, tuple) else value


def _class_defaults(cls: Any) -> dict[str, Any]:
    """The defaults that have parts to override; validation supplies the rest."""
    tree: dict[str, Any] = {}
    for name, field in _fields_of(cls).items():
        if field.is_required() and _fields_of(field.annotation):
            tree[field.alias or name] = _class_defaults(field.annotation)
        elif not field.is_required() and not field.default_factory_takes_validated_data:
            default = _opened(field.get_default(call_default_factory=True))
            if isinstance(default, dict | list | tuple):
                tree[field.alias or name] = default
    return tree


def _fields_of(cls: Any) -> dict[str, FieldInfo]:
    if isinstance(cls, type) and issubclass(cls, BaseModel):
        return cls.model_fields
    if not dataclasses.is_dataclass(cls):
        return {}
    hints = get_type_hints(cls)
    fields = (field for field in dataclasses.fields(cls) if field.init)
    return {f.name: FieldInfo.from_annotated_attribute(hints[f.name], f) for f in fields}
