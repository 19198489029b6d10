"""What nshtrainer's module and data module bases have in common."""

from __future__ import annotations

import builtins
import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pydantic
import torch

from nshtrainer._config import from_public_tree
from nshtrainer.model.mixins.callback import CallbackRegistrarModuleMixin

if TYPE_CHECKING:
    from nshtrainer.trainer.trainer import Trainer

H = TypeVar("H")


class Configured(CallbackRegistrarModuleMixin, ABC, Generic[H]):
    """Is built from one hyperparameter object: a pydantic model or a dataclass."""

    _trainer: Trainer | None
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
