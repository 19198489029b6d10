"""What nshtrainer's module and data module bases have in common."""

from __future__ import annotations

import builtins
import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pydantic
import torch
from typing_extensions import Self

from nshtrainer._config import from_public_tree
from nshtrainer.checkpoint.restoring import (
    CheckpointSource,
    DictUpdate,
    open_checkpoint,
    stored_config,
)
from nshtrainer.model.hparams import HyperparametersMixin
from nshtrainer.model.mixins.callback import CallbackRegistrarModuleMixin

if TYPE_CHECKING:
    from nshtrainer.trainer.trainer import Trainer

H = TypeVar("H")


class Configured(HyperparametersMixin, CallbackRegistrarModuleMixin, ABC, Generic[H]):
    """Is built from one hyperparameter object: a pydantic model or a dataclass."""

    _trainer: Trainer | None
    _hparams_initial: H
    _log_hyperparams = True
    _hparams_name: str | None = "hparams"

    def __init__(self, hparams: H | Mapping[str, Any]) -> None:
        super().__init__()
        self._hparams = _validated_copy(self.hparams_cls(), hparams)
        self._hparams_initial = copy.deepcopy(self._hparams)

    @classmethod
    @abstractmethod
    def hparams_cls(cls) -> type[H]:
        """The class of the hyperparameters."""

    @classmethod
    def hparams_from_checkpoint(
        cls,
        checkpoint: CheckpointSource,
        /,
        strict: bool | None = None,
        *,
        update_hparams: Callable[[H], H] | None = None,
        update_hparams_dict: DictUpdate = None,
    ) -> H:
        """The hyperparameters in a checkpoint, updated as a dict and then as an object."""
        key = f"{cls._key_prefix}hyper_parameters"
        return stored_config(
            cls.hparams_cls(),
            open_checkpoint(checkpoint),
            key,
            strict,
            update_hparams,
            update_hparams_dict,
        )

    @classmethod
    def from_checkpoint(
        cls,
        checkpoint: CheckpointSource,
        /,
        strict: bool | None = None,
        map_location: Any = None,
        *,
        update_hparams: Callable[[H], H] | None = None,
        update_hparams_dict: DictUpdate = None,
    ) -> Self:
        """Builds the object from a checkpoint's hyperparameters, and restores its state."""
        loaded = open_checkpoint(checkpoint, map_location)
        built = cls(
            cls.hparams_from_checkpoint(
                loaded,
                strict,
                update_hparams=update_hparams,
                update_hparams_dict=update_hparams_dict,
            )
        )
        built._restore(loaded, strict, map_location)
        return built

    @classmethod
    def _construct(cls, checkpoint: dict[str, Any], overrides: dict[str, Any]) -> Self:
        return cls(
            cls.hparams_from_checkpoint(checkpoint, update_hparams_dict=lambda d: d | overrides)
        )

    @property
    def hparams(self) -> H:
        """The hyperparameters."""
        return self._hparams

    @property
    def hparams_initial(self) -> H:
        """The hyperparameters as they were at construction."""
        return self._hparams_initial

    @property
    def config(self) -> H:
        """The older name of `hparams`."""
        warnings.warn("use hparams instead of config", DeprecationWarning, stacklevel=2)
        return self._hparams

    @property
    def nshtrainer_or_none(self) -> Trainer | None:
        """The trainer, if there is one."""
        return self._trainer

    @property
    def nshtrainer(self) -> Trainer:
        """The trainer; raises a RuntimeError if there is none."""
        if self._trainer is None:
            raise RuntimeError(f"{type(self).__name__} is not attached to a Trainer")
        return self._trainer

    @property
    def debug(self) -> bool:
        """The trainer's debug flag; without a trainer it is False, and cannot be set."""
        return self._trainer is not None and self._trainer.debug

    @debug.setter
    def debug(self, value: bool) -> None:
        if self._trainer is not None:
            self._trainer.debug = value

    def breakpoint(self, rank_zero_only: bool = True) -> None:
        """Enters the debugger in the first process while the others wait, or in all of them."""
        trainer = self._trainer
        if trainer is None or trainer.is_global_zero or not rank_zero_only:
            builtins.breakpoint()
        if trainer is not None and rank_zero_only:
            trainer.strategy.barrier()

    def ensure_finite(
        self, tensor: torch.Tensor, name: str | None = None, throw: bool = False
    ) -> bool:
        """Whether every element is finite. If not, it warns or, with `throw`, raises."""
        bad = int((~tensor.isfinite()).sum())
        if bad:
            message = (
                f"{name or 'a tensor'} has {bad} of {tensor.numel()} values that are not finite"
            )
            if throw:
                raise RuntimeError(message)
            warnings.warn(message, stacklevel=2)
        return not bad


def _validated_copy(cls: type[H], given: H | Mapping[str, Any]) -> H:
    if isinstance(given, cls):
        copied = copy.deepcopy(given)
        # By the object's own class, which may be a subclass with more fields.
        result: H = (
            type(copied).model_validate(copied)
            if isinstance(copied, pydantic.BaseModel)
            else copied
        )
        return result
    if isinstance(given, Mapping):
        return from_public_tree(cls, dict(given))
    raise TypeError(f"expected a {cls.__name__} or a mapping, got {type(given).__name__}")
