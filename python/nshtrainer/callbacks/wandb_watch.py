"""Having W&B record the model's graph, gradients or parameters."""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from nshtrainer._config import fields
from nshtrainer._services import only_warn
from nshtrainer.callbacks.base import ServiceCallbackConfig, callback_registry
from nshtrainer.callbacks.callback import Callback
from nshtrainer.callbacks.wandb_base import wandb_logger_for

if TYPE_CHECKING:
    from nshtrainer.trainer import Trainer, TrainerConfig

# The W&B run that each module was last watched in. Modules outlive trainers and their callbacks.
_watched: weakref.WeakKeyDictionary[Any, weakref.ref[Any]] = weakref.WeakKeyDictionary()


@callback_registry.register
class WandbWatchCallbackConfig(fields.WandbWatchCallbackConfig, ServiceCallbackConfig):
    def create_callbacks(self, trainer_config: TrainerConfig) -> Iterator[Callback]:
        if self.enabled:
            yield WandbWatchCallback(self)


class WandbWatchCallback(Callback):
    """Watches the module, or what its `wandb_log_module()` returns, once in each W&B run."""

    def __init__(self, config: WandbWatchCallbackConfig) -> None:
        self.config = config

    def on_fit_start(self, trainer: Trainer, pl_module: Any) -> None:
        logger = wandb_logger_for(self, trainer)
        if logger is None:
            return
        chosen = pl_module.wandb_log_module() if hasattr(pl_module, "wandb_log_module") else None
        module = pl_module if chosen is None else chosen
        with only_warn("have W&B watch the model"):
            earlier, run = _watched.get(module), logger.experiment
            if earlier is None or earlier() is not run:
                _watched[module] = weakref.ref(run)
                # The client refuses to trace a module's graph twice.
                graph = self.config.log_graph and earlier is None
                logger.watch(module, self.config.log, self.config.log_freq, graph)

    def on_validation_start(self, trainer: Trainer, pl_module: Any) -> None:
        if trainer.state.fn != "fit":
            self.on_fit_start(trainer, pl_module)

    on_test_start = on_predict_start = on_fit_start
