"""The optimizer that a module's own code steps."""

from collections.abc import Callable
from typing import Any


class LightningOptimizer:
    """Acts as the optimizer that it wraps, except that `step` goes through the engine."""

    optimizer: Any
    _run: Any

    def __init__(self, optimizer: Any, run: Any) -> None:
        vars(self).update(optimizer=optimizer, _run=run)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Steps with the hooks and the loss scale, counts it, and returns the closure's loss."""
        losses = []

        def evaluate() -> Any:
            losses.append(closure() if closure else None)
            return losses[-1]

        self._run.step_optimizer(self.optimizer, closure and evaluate)
        return losses[0] if losses else None

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.optimizer)

    def __eq__(self, other: object) -> bool:
        return self.optimizer is unwrap_optimizer(other)

    def __hash__(self) -> int:
        return hash(self.optimizer)

    def __repr__(self) -> str:
        return repr(self.optimizer)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("optimizer"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.optimizer, name, value)


def unwrap_optimizer(optimizer: Any) -> Any:
    """The optimizer itself, whether or not it is wrapped."""
    return optimizer.optimizer if type(optimizer) is LightningOptimizer else optimizer
