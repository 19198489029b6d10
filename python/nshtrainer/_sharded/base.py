"""What `nt::ShardedStrategy` needs from a library."""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from datetime import timedelta
from functools import partial
from typing import Any

import torch

from nshtrainer._config.native_tree import format_duration
from nshtrainer.utilities.exceptions import MisconfigurationException

Step = Callable[..., Any]
State = dict[str, Any]


def parameters_of(optimizer: Any) -> list[Any]:
    """The parameters of all groups, in the order that numbers them in a `state_dict`."""
    return [parameter for group in optimizer.param_groups for parameter in group["params"]]


class Sharder(ABC):
    """One library's way to shard. All ranks make the same calls, in the order given here."""

    name: str

    def __init__(self, timeout: timedelta) -> None:
        self.timeout = format_duration(timeout)

    @property
    def module(self) -> Any:
        """The module of the latest entry point."""
        return self._module()

    def attach(self, module: Any, hooks: dict[str, Any]) -> None:
        """Takes a module, and puts itself around the hooks that the engine will call."""
        self._module = weakref.ref(module)  # C++ holds this object, and must not keep a model.
        for name in hooks.keys() & {"validation_step", "test_step", "predict_step"}:
            hooks[name] = partial(self.evaluation_step, hooks[name])
        if step := hooks.get("training_step"):
            hooks["training_step"] = partial(self.training_step, step)

    def unsupported(self, what: str, instead: str = "use strategy ddp") -> Exception:
        """The error for something that cannot be done on shards."""
        return MisconfigurationException(f"{what} is not supported under {self.name}; {instead}")

    def convert(self) -> None:
        """Lets a Python precision plugin change the module."""
        from nshtrainer.trainer.plugin import BitsandbytesPrecision

        precision = self.module.trainer._native.python_precision
        if isinstance(precision, BitsandbytesPrecision):
            raise self.unsupported("bitsandbytes")
        if precision is not None:
            precision.convert_module(self.module)

    def take_from_first_rank(self, tensors: Iterable[torch.Tensor]) -> None:
        """Overwrites the tensors with rank 0's."""
        trainer, real = self.module.trainer, [tensor for tensor in tensors if not tensor.is_meta]
        # c10d ends the process when the ranks' tensors differ in size.
        layout = [(tensor.dtype, tensor.shape) for tensor in real]
        if trainer.strategy.broadcast(layout) != layout:
            raise MisconfigurationException("the model's parameters differ from those on rank 0")
        trainer._native.broadcast_tensors(real)

    @abstractmethod
    def place(self, device: torch.device, dtype: torch.dtype | None) -> None:
        """Puts the module on the device, with the same weights on all ranks."""

    @abstractmethod
    def weights_to_load(self, state: State) -> State:
        """What the module's `load_state_dict` should be given for a whole state."""

    @abstractmethod
    def set_up_optimizer(self, optimizer: Any, scales_loss: bool) -> None:
        """Takes charge of a fit's optimizer."""

    @abstractmethod
    def load_state(self, optimizer: Any, state: State) -> None:
        """Takes this rank's part of an optimizer's whole state."""

    def begin_pass(self, stage: str) -> None:  # noqa: B027
        """A pass over a stage's data is about to begin."""

    @abstractmethod
    def training_step(self, step: Step, *args: Any) -> Any:
        """Runs the step as the module's forward."""

    @abstractmethod
    def skip_backward(self) -> None:
        """No backward follows the latest training step, on any rank."""

    def expect_last_backward(self) -> None:  # noqa: B027
        """An update follows the next backward."""

    @abstractmethod
    def own_weight(self, parameter: Any) -> torch.Tensor:
        """This rank's part of a parameter, as a plain tensor."""

    @abstractmethod
    def own_gradient(self, parameter: Any) -> torch.Tensor | None:
        """The same part of its gradient, sharing its memory."""

    @abstractmethod
    def drop_gradients(self, optimizer: Any) -> None:
        """Makes the next step leave the weights alone."""

    @abstractmethod
    def step(self, optimizer: Any) -> None:
        """Updates the weights."""

    @abstractmethod
    def evaluation_step(self, step: Step, *args: Any) -> Any:
        """Runs the step, which other ranks may have no batch for."""

    @abstractmethod
    def end_evaluation_loader(self) -> None:
        """This rank has no more batches from the loader."""

    @abstractmethod
    def weights_to_save(self) -> State:
        """The module's state, whole on rank 0."""

    @abstractmethod
    def state_to_save(self, optimizer: Any) -> State:
        """The optimizer's state as if it were not sharded, whole on rank 0."""

    @abstractmethod
    def finish(self) -> None:
        """The entry point has succeeded."""
