"""Trains the classifier with an optimizer and a callback of its own.

Files and the command line treat them as they do built-in ones: try --help, --print-config or
model.optimizer.lr=1e-4.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal

import fashion_mnist
import torch

import nshtrainer as nt
import nshtrainer.config as C
from nshtrainer import configs


class Lion(torch.optim.Optimizer):
    """Lion (Chen et al., 2023) moves each weight by the sign of its momentum."""

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                for param in group["params"]:
                    if param.grad is not None:
                        self.update(param, param.grad, group)
        return loss

    def update(self, param: torch.Tensor, grad: torch.Tensor, group: dict[str, Any]) -> None:
        state = self.state[param]
        if not state:
            state["exp_avg"] = torch.zeros_like(param)
        param.sub_(grad.lerp(state["exp_avg"], group["betas"][0]).sign_(), alpha=group["lr"])
        state["exp_avg"].lerp_(grad, 1 - group["betas"][1])


@configs.optimizer_registry.register
class LionConfig(configs.OptimizerConfigBase):
    name: Literal["lion"] = "lion"
    lr: C.PositiveFloat = 3e-4
    """The size of a step."""
    betas: tuple[float, float] = (0.9, 0.99)
    """The momentum's share in the step, and in its next value."""

    def create_optimizer(self, parameters: Iterable[Any]) -> Lion:
        return Lion(parameters, {"lr": self.lr, "betas": self.betas})


class StopAtTarget(nt.Callback):
    """Ends the fit once the validation accuracy is good enough."""

    def __init__(self, target: float) -> None:
        self.target = target

    def on_validation_end(self, trainer: nt.Trainer, pl_module: nt.LightningModule) -> None:
        if not trainer.sanity_checking and trainer.callback_metrics["val/acc"] >= self.target:
            trainer.should_stop = True


@configs.callback_registry.register
class StopAtTargetConfig(configs.CallbackConfigBase):
    name: Literal["stop_at_target"] = "stop_at_target"
    accuracy: float = C.Field(0.87, le=1)
    """The accuracy that ends the fit."""

    def create_callbacks(self, trainer_config: nt.TrainerConfig) -> Iterator[nt.Callback]:
        yield StopAtTarget(self.accuracy)


if __name__ == "__main__":
    defaults = fashion_mnist.Experiment()
    defaults.model.optimizer = LionConfig()
    defaults.trainer.callbacks = [StopAtTargetConfig()]
    fashion_mnist.run(nt.parse_command_line(defaults))
