"""Module containers whose items keep their type for type checkers."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast, overload

from torch import nn

_Module = TypeVar("_Module", bound=nn.Module)


class TypedModuleList(nn.ModuleList, Generic[_Module]):
    """A `ModuleList` of one type of module."""

    if TYPE_CHECKING:

        def __init__(self, modules: Iterable[_Module] | None = None) -> None: ...
        def __iter__(self) -> Iterator[_Module]: ...
        @overload
        def __getitem__(self, idx: slice) -> "TypedModuleList[_Module]": ...
        @overload
        def __getitem__(self, idx: int) -> _Module: ...
        def __getitem__(self, idx: int | slice) -> Any: ...


class TypedModuleDict(nn.Module, MutableMapping[str, _Module]):
    """Modules of one type by name. Unlike a `ModuleDict`, it takes keys such as `training`."""

    def __init__(
        self, modules: Mapping[str, _Module] | None = None, key_prefix: str = "_typed_moduledict_"
    ) -> None:
        super().__init__()
        self.key_prefix = key_prefix
        self._module_dict = nn.ModuleDict()
        self.update(modules or {})

    def __getitem__(self, key: str) -> _Module:
        return cast(_Module, self._module_dict[self._stored_key(key)])

    def __setitem__(self, key: str, module: _Module) -> None:
        self._module_dict[self.key_prefix + key] = module

    def __delitem__(self, key: str) -> None:
        del self._module_dict[self._stored_key(key)]

    def __iter__(self) -> Iterator[str]:
        return (key.removeprefix(self.key_prefix) for key in self._module_dict)

    def __len__(self) -> int:
        return len(self._module_dict)

    # Torch keeps modules in sets, so they compare by identity, which mappings do not.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def _stored_key(self, key: str) -> str:
        if not isinstance(key, str) or self.key_prefix + key not in self._module_dict:
            raise KeyError(key)
        return self.key_prefix + key
