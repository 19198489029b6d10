"""Lightning's way of keeping a constructor's arguments."""

import copy
import dataclasses
import inspect
import io
import pickle
import warnings
from argparse import Namespace
from collections.abc import Mapping, Sequence
from types import FrameType
from typing import TYPE_CHECKING, Any

import torch
from typing_extensions import Self

from nshtrainer.checkpoint.restoring import (
    CheckpointSource,
    construct,
    open_checkpoint,
    restore_datamodule,
    restore_module,
)
from nshtrainer.utilities.parsing import AttributeDict

if TYPE_CHECKING:
    from builtins import classmethod as _classmethod_only
else:

    class _classmethod_only(classmethod):
        """Called on an instance, it would look as if it had changed that instance."""

        def __get__(self, instance, owner=None):
            def refuse(*args, **kwargs):
                raise TypeError(
                    f"{self.__name__} returns a new object; call it on the class "
                    f"{type(instance).__name__}, and use its result"
                )

            return super().__get__(instance, owner) if instance is None else refuse


class HyperparametersMixin:
    """Gives a module or data module `save_hyperparameters` and `hparams`."""

    _key_prefix = ""
    _log_hyperparams = False
    _hparams_name: str | None = None
    _hparams_initial: Any

    def save_hyperparameters(
        self,
        *args: Any,
        ignore: Sequence[str] | str | None = None,
        frame: FrameType | None = None,
        logger: bool = True,
    ) -> None:
        """Keeps all of the constructor's arguments, the named ones, or one mapping's items."""
        current = inspect.currentframe()
        arguments = _constructor_arguments(self, frame or (current and current.f_back))
        self._hparams_name = "kwargs"
        if args and not isinstance(args[0], str):
            saved = vars(args[0]) if isinstance(args[0], Namespace) else args[0]
            self._hparams_name = next((k for k, v in arguments.items() if v is args[0]), None)
        else:
            saved = {name: arguments[name] for name in args} if args else arguments
        if not isinstance(saved, Mapping):
            raise ValueError(
                f"expected names, a mapping or a Namespace, got {type(saved).__name__}"
            )
        ignored = [ignore] if isinstance(ignore, str) else ignore or ()
        self.hparams.update({key: value for key, value in saved.items() if key not in ignored})
        self._log_hyperparams = logger
        self._hparams_initial = AttributeDict(
            {key: _snapshot(value) for key, value in self.hparams.items()}
        )

    @_classmethod_only
    def load_from_checkpoint(
        cls,
        checkpoint_path: CheckpointSource,
        map_location: Any = None,
        strict: bool | None = None,
        weights_only: bool | None = None,
        **overrides: Any,
    ) -> Self:
        """Builds the object from a checkpoint's hyperparameters and these, and restores it."""
        checkpoint = open_checkpoint(checkpoint_path, map_location, weights_only)
        built = cls._construct(checkpoint, overrides)
        built._restore(checkpoint, strict, map_location)
        return built

    @classmethod
    def _construct(cls, checkpoint: dict[str, Any], overrides: dict[str, Any]) -> Self:
        return construct(cls, checkpoint, cls._key_prefix, overrides)

    def _restore(self, checkpoint: dict[str, Any], strict: bool | None, map_location: Any) -> None:
        if not isinstance(self, torch.nn.Module):
            restore_datamodule(self, checkpoint)
            return
        restore_module(self, checkpoint, strict)
        if isinstance(map_location, str | torch.device):
            self.to(map_location)

    @property
    def hparams(self) -> Any:
        """The saved hyperparameters, by key or attribute."""
        return vars(self).setdefault("_hparams", AttributeDict())

    @property
    def hparams_initial(self) -> Any:
        """The hyperparameters as they were when saved."""
        return vars(self).get("_hparams_initial", AttributeDict())


class _TrialPickler(pickle.Pickler):
    """Passes over tensors, so that trying a whole network copies none of its weights."""

    def persistent_id(self, obj: Any) -> str | None:
        return "tensor" if isinstance(obj, torch.Tensor) else None


def picklable_items(hparams: Mapping[str, Any]) -> dict[str, Any]:
    """The hyperparameters that a checkpoint can hold. Any other, such as a lambda, is warned of."""
    kept = {}
    for name, value in hparams.items():
        try:
            _TrialPickler(io.BytesIO()).dump(value)
        except (pickle.PicklingError, AttributeError, TypeError, RuntimeError) as error:
            warnings.warn(
                f"checkpoints leave out the hyperparameter {name!r} ({error}); pass it to "
                f"load_from_checkpoint, and name it in save_hyperparameters(ignore=...)",
                stacklevel=2,
            )
        else:
            kept[name] = value
    return kept


def _snapshot(value: Any) -> Any:
    # Only containers are copied; an argument may be a whole network.
    return copy.deepcopy(value) if isinstance(value, dict | list | set) else value


def _constructor_arguments(owner: Any, frame: FrameType | None) -> dict[str, Any]:
    """The arguments of each running `__init__` of the owner; a subclass's override its base's."""
    if dataclasses.is_dataclass(owner):
        return {f.name: getattr(owner, f.name) for f in dataclasses.fields(owner) if f.init}
    arguments: dict[str, Any] = {}
    while frame is not None:
        names, _, keywords, values = inspect.getargvalues(frame)
        if frame.f_code.co_name == "__init__" and names and values.get(names[0]) is owner:
            arguments |= {name: values[name] for name in names[1:] if name in values}
            arguments |= values.get(keywords or "", {})
        frame = frame.f_back
    return arguments
