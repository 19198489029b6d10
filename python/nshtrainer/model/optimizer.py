"""The optimizer that a module's own code steps."""

from collections.abc import Callable
from typing import Any


class LightningOptimizer:
    """Acts as the optimizer that it wraps, except that `step` goes through the engine."""

    optimizer: Any
    _run: Any

    def __init__(self, optimizer: Any, run: Any) -> None:
        vars(self).update(optimizer=optimizer, _run=run)

    def step(self, closure: Callable[[], Any] | None = None) -> None:
        """Steps with the hooks and the loss scale, and counts the step."""
        self._run.step_optimizer(self.optimizer, closure)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.optimizer)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("optimizer"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.optimizer, name, value)


def unwrap_optimizer(optimizer: Any) -> Any:
    """The optimizer itself, whether or not it is wrapped."""
    return optimizer.optimizer if type(optimizer) is LightningOptimizer else optimizer
