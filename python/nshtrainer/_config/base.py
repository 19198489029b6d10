"""`Config`, the base of every config."""

import importlib
import os
import runpy
from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from typing import TYPE_CHECKING, Any, ClassVar, cast

from typing_extensions import Self

from nshtrainer._config import reading, writing
from nshtrainer._config.model import ValidatedModel
from nshtrainer._config.reading import AnyPath, Format

_MAPPING_METHODS = ("get", "items", "keys", "values")


class Config(ValidatedModel):
    """A pydantic model that refuses unknown keys, and validates defaults and assignments.

    It can be drafted, read from and written to files, and used as a mapping over its dump.
    """

    __schema_uri__: ClassVar[str | None] = None
    """Where editors find this class's JSON Schema. Saved files name it, if it is set."""

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The config with these fields."""
        return cls.model_validate(data)

    @classmethod
    def from_dict_or_instance(cls, data: Self | Mapping[str, Any]) -> Self:
        """The instance itself, or the config with these fields."""
        return data if isinstance(data, cls) else cls.model_validate(data)

    @classmethod
    def from_json_str(cls, text: str | bytes) -> Self:
        """Reads JSON, which may have comments."""
        return cls._from_text(text, "json")

    @classmethod
    def from_yaml_str(cls, text: str | bytes) -> Self:
        """Reads YAML."""
        return cls._from_text(text, "yaml")

    @classmethod
    def from_toml_str(cls, text: str | bytes) -> Self:
        """Reads TOML."""
        return cls._from_text(text, "toml")

    @classmethod
    def from_file(cls, path: AnyPath) -> Self:
        """Reads a file: YAML or TOML if its extension says so, and otherwise JSON."""
        return cls._from_file(path, None)

    @classmethod
    def from_json_file(cls, path: AnyPath) -> Self:
        """Reads a JSON file."""
        return cls._from_file(path, "json")

    @classmethod
    def from_yaml(cls, path: AnyPath) -> Self:
        """Reads a YAML file."""
        return cls._from_file(path, "yaml")

    from_yaml_file = from_yaml

    @classmethod
    def from_toml_file(cls, path: AnyPath) -> Self:
        """Reads a TOML file."""
        return cls._from_file(path, "toml")

    @classmethod
    def from_python_file(cls, path: AnyPath) -> Self:
        """Runs a Python file, and takes its `__create_config__()` or `__config__`."""
        source = os.fspath(path)
        return reading.validate_from(cls, reading.config_in(runpy.run_path(source), source), source)

    @classmethod
    def from_python_module(cls, name: str) -> Self:
        """Imports a module, and takes its `__create_config__()` or `__config__`."""
        namespace = vars(importlib.import_module(name))
        return reading.validate_from(cls, reading.config_in(namespace, name), name)

    def to_dict(self) -> dict[str, Any]:
        """The config's dump, in Python's types."""
        return self.model_dump()

    def to_json_str(self, with_schema: bool = True, indent: int | None = 4) -> str:
        """The config as JSON. Like every file method, it leaves secrets out."""
        return writing.format_json(self, self.__schema_uri__ if with_schema else None, indent)

    def to_yaml_str(self, with_schema: bool = True, indent: int = 4) -> str:
        """The config as YAML."""
        return writing.format_yaml(self, self.__schema_uri__ if with_schema else None, indent)

    def to_toml_str(self) -> str:
        """The config as TOML."""
        return writing.format_toml(self)

    def to_json_file(self, path: AnyPath, with_schema: bool = True, indent: int | None = 4) -> None:
        """Writes a JSON file."""
        writing.write_file(path, self.to_json_str(with_schema, indent))

    def to_yaml_file(self, path: AnyPath, with_schema: bool = True, indent: int = 4) -> None:
        """Writes a YAML file."""
        writing.write_file(path, self.to_yaml_str(with_schema, indent))

    def to_toml_file(self, path: AnyPath) -> None:
        """Writes a TOML file."""
        writing.write_file(path, self.to_toml_str())

    @classmethod
    def _from_file(cls, path: AnyPath, file_format: Format | None) -> Self:
        return reading.validate_from(cls, reading.read_file(path, file_format), os.fspath(path))

    @classmethod
    def _from_text(cls, text: str | bytes, file_format: Format) -> Self:
        source = f"{file_format.upper()} text"
        return reading.validate_from(cls, reading.parse(text, file_format, source), source)

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        fields = type(self).model_fields
        return (name for name in fields if name in vars(self) and not fields[name].exclude)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True

    def __contains__(self, key: object) -> bool:
        return Mapping.get(cast(Any, self), key, ...) is not ...

    def __getitem__(self, key: str) -> Any:
        """The dump of a field, or of a nested one such as `"optimizer.lr"`."""
        path = str(key).split(".")
        value: Any = self.model_dump(include={path[0]})
        for name in path:
            if not isinstance(value, dict) or name not in value:
                raise KeyError(key)
            value = value[name]
        return value

    def __setitem__(self, key: str, value: Any) -> None:
        """Assigns a field, or a nested one such as `"optimizer.lr"`."""
        name, _, rest = key.partition(".")
        if rest and name not in vars(self):
            raise KeyError(key)
        if rest:
            vars(self)[name][rest] = value
        else:
            setattr(self, name, value)

    if TYPE_CHECKING:

        def get(self, key: str, default: Any = None) -> Any: ...
        def items(self) -> ItemsView[str, Any]: ...
        def keys(self) -> KeysView[str]: ...
        def values(self) -> ValuesView[Any]: ...

    else:
        # As real methods, these would keep users from having fields of the same names.
        def __getattr__(self, name: str) -> Any:
            if name in _MAPPING_METHODS and name not in type(self).model_fields:
                return getattr(Mapping, name).__get__(self)
            return super().__getattr__(name)


Mapping.register(Config)
