"""The methods of a module that concern its optimizers."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import torch

from nshtrainer.model.attached import AttachedModule
from nshtrainer.model.optimizer import unwrap_optimizer
from nshtrainer.utilities.exceptions import MisconfigurationException


def _one_or_all(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items


class OptimizingModule(AttachedModule):
    """A module that can take over, or change, any part of an update."""

    automatic_optimization = True
    """Whether the loop runs backward and the optimizer, or `training_step` does."""

    def optimizers(self, use_pl_optimizer: bool = True) -> Any:
        """The optimizer, or a list of several. Their `step` runs the hooks and is counted."""
        wrap = self.trainer._wrap_optimizer if use_pl_optimizer else unwrap_optimizer
        return _one_or_all([wrap(optimizer) for optimizer in self.trainer._optimizers])

    def lr_schedulers(self) -> Any:
        """The scheduler, a list of several, or None."""
        schedulers = [config.scheduler for config in self.trainer.lr_scheduler_configs]
        return _one_or_all(schedulers) if schedulers else None

    def manual_backward(self, loss: torch.Tensor, *args: Any, **kwargs: Any) -> None:
        """Runs backward with its hooks and the loss scale."""
        if self.automatic_optimization:
            raise MisconfigurationException("manual_backward needs automatic_optimization = False")
        trainer = self.trainer
        trainer._backward_arguments[:] = (args, kwargs) if args or kwargs else ()
        try:
            trainer._native.backward(loss, trainer.strategy.shares_gradients)
        finally:
            trainer._backward_arguments.clear()

    def clip_gradients(
        self,
        optimizer: Any,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        """Clips the optimizer's true gradients; what is None comes from the trainer."""
        trainer = self.trainer
        limit = trainer.gradient_clip_val if gradient_clip_val is None else gradient_clip_val
        algorithm = gradient_clip_algorithm or trainer.gradient_clip_algorithm or "norm"
        if limit:
            trainer._native.clip_gradients(unwrap_optimizer(optimizer), limit, algorithm.lower())

    def toggle_optimizer(self, optimizer: Any) -> None:
        """Stops the other optimizers' parameters from getting gradients, until `untoggle`."""
        own = {p for group in optimizer.param_groups for p in group["params"]}
        groups = (group for other in self.trainer.optimizers for group in other.param_groups)
        others = [
            p for group in groups for p in group["params"] if p.requires_grad and p not in own
        ]
        for parameter in others:
            parameter.requires_grad = False
        vars(self).setdefault("_toggled_off", []).extend(others)

    def untoggle_optimizer(self, optimizer: Any) -> None:
        """Undoes `toggle_optimizer`."""
        for parameter in vars(self).pop("_toggled_off", ()):
            parameter.requires_grad = True

    @contextlib.contextmanager
    def toggled_optimizer(self, optimizer: Any) -> Iterator[None]:
        """Toggles the optimizer for the length of a `with` block."""
        self.toggle_optimizer(optimizer)
        try:
            yield
        finally:
            self.untoggle_optimizer(optimizer)

    def backward(self, loss: torch.Tensor, *args: Any, **kwargs: Any) -> None:
        """Computes gradients."""
        loss.backward(*args, **kwargs)  # type: ignore[no-untyped-call]

    def optimizer_step(
        self,
        epoch: int,
        batch_idx: int,
        optimizer: Any,
        optimizer_closure: Callable[[], Any] | None = None,
    ) -> None:
        """Takes an update. The closure runs `training_step` and backward, and must be passed on."""
        optimizer.step(closure=optimizer_closure)

    def optimizer_zero_grad(self, epoch: int, batch_idx: int, optimizer: Any) -> None:
        """Drops the previous update's gradients."""
        optimizer.zero_grad()

    def configure_gradient_clipping(
        self,
        optimizer: Any,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        """Clips the gradients as the trainer's config asks."""
        self.clip_gradients(optimizer, gradient_clip_val, gradient_clip_algorithm)

    def lr_scheduler_step(self, scheduler: Any, metric: Any) -> None:
        """Steps a scheduler."""
        scheduler.step(*(() if metric is None else (metric,)))
