"""The objects that a trainer owns, and lends to the engine for one entry point at a time."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from nshtrainer import _native
from nshtrainer._adapters.callbacks import callback_hooks, checked_callback, keeps_checkpoints
from nshtrainer._adapters.loaders import LoaderAdapter, adapt_loaders, stop_workers
from nshtrainer._adapters.model import datamodule_hooks, model_hooks, outranked_loaders
from nshtrainer._adapters.optimizers import check_schedulers, parse_optimizers, stepped_by_hand
from nshtrainer._adapters.sharding import shard_loaders
from nshtrainer._config import to_public_tree
from nshtrainer.callbacks import Callback, EarlyStopping
from nshtrainer.model.mixins.callback import as_callbacks, registered_callbacks
from nshtrainer.model.module import LightningModule
from nshtrainer.model.optimizer import LightningOptimizer, unwrap_optimizer
from nshtrainer.profiler import PassThroughProfiler
from nshtrainer.trainer.config import TrainerConfig
from nshtrainer.trainer.view import TrainerView
from nshtrainer.trainer.write_through import ListView
from nshtrainer.utilities.exceptions import MisconfigurationException
from nshtrainer.utilities.types import LRSchedulerConfig

_LOADER_ATTRIBUTES = {
    "train": "train_dataloader",
    "validate": "val_dataloaders",
    "test": "test_dataloaders",
    "predict": "predict_dataloaders",
}


class _Components:
    """A list that the engine has its own copy of during a run, so it must see every change."""

    def __init__(self, assign: Callable[[Any, list[Any]], None]) -> None:
        self._assign = assign
        self.__doc__ = assign.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._attribute = f"_{name}"

    def __get__(self, trainer: Any, owner: type | None = None) -> list[Any]:
        if trainer is None:
            return self  # type: ignore[return-value]
        items: list[Any] = getattr(trainer, self._attribute)
        return ListView(items, self._assign.__get__(trainer)) if trainer._running else items

    def __set__(self, trainer: Any, items: list[Any]) -> None:
        self._assign(trainer, list(items))


class ComponentOwner(TrainerView):
    """Holds the module, data, callbacks, loggers and optimizers, where the collector sees them."""

    hparams: TrainerConfig
    train_dataloader: Any = None
    val_dataloaders: Any = None
    test_dataloaders: Any = None
    predict_dataloaders: Any = None
    datamodule: Any = None

    def __init__(self, native: Any, profiler: Any = None) -> None:
        super().__init__(native)
        self.profiler: Any = profiler or native.take_profiler() or PassThroughProfiler()
        self._running = False
        self.callbacks, self.loggers = native.take_components()
        self._default_savers: list[Any] = []
        self._outranked_loaders: set[str] = set()
        self._module: LightningModule | None = None
        self._compile: Any = None
        self._optimizers: list[Any] = []
        self._lr_scheduler_configs: list[LRSchedulerConfig] = []
        self._backward_arguments: list[Any] = []

    @property
    def lightning_module(self) -> Any:
        """The module of the latest entry point, or None."""
        return self._module

    model = lightning_module

    @_Components
    def callbacks(self, callbacks: list[Any]) -> None:
        """The callbacks, which cannot change during a run."""
        self._require_rest("callbacks", "return them from configure_callbacks")
        self._callbacks = callbacks

    @property
    def early_stopping_callbacks(self) -> list[EarlyStopping]:
        """The callbacks that stop the fit early."""
        return [callback for callback in self._callbacks if isinstance(callback, EarlyStopping)]

    @property
    def early_stopping_callback(self) -> EarlyStopping | None:
        """The first of them, or None."""
        return next(iter(self.early_stopping_callbacks), None)

    @_Components
    def loggers(self, loggers: list[Any]) -> None:
        """The loggers, which cannot change during a run."""
        self._require_rest("loggers", "assign them before the run")
        self._loggers = loggers

    @property
    def logger(self) -> Any:
        """The first logger, or None."""
        return self._loggers[0] if self._loggers else None

    @logger.setter
    def logger(self, logger: Any) -> None:
        self.loggers = [logger] if logger else []

    @_Components
    def optimizers(self, optimizers: list[Any]) -> None:
        """The optimizers, which a hook may replace."""
        self._optimizers = [unwrap_optimizer(optimizer) for optimizer in optimizers]
        self._lend_optimizers()

    @_Components
    def lr_scheduler_configs(self, schedulers: list[LRSchedulerConfig]) -> None:
        """The schedulers, which a hook may replace or change."""
        self._watch_schedulers(None)
        self._lr_scheduler_configs = schedulers
        self._lend_optimizers()

    def _require_rest(self, what: str, instead: str) -> None:
        if self._running:
            raise MisconfigurationException(
                f"the {what} cannot change during a run; pass them to the Trainer, or {instead}"
            )

    def _attach(self, model: Any, datamodule: Any, *, loaders_given: bool) -> None:
        """Takes a module and a data module, or keeps the earlier ones, with their callbacks."""
        if model is not None:
            self._module = _module_behind(model)
            self._compile = None if self._module is model else model.dynamo_ctx
        if (module := self._module) is None:
            raise MisconfigurationException("pass a model; this trainer has not yet had one")
        if datamodule is None:
            self._outranked_loaders = outranked_loaders(module, loaders_given=loaders_given)
        else:
            self.datamodule, self._outranked_loaders = datamodule, set()
        for part in (module, self.datamodule):
            if part is not None:
                part.trainer = self
        own = as_callbacks(module.configure_callbacks())
        added = list(map(checked_callback, own + registered_callbacks(module, self.datamodule)))
        if any(map(keeps_checkpoints, added)):
            self.callbacks = [c for c in self._callbacks if c not in self._default_savers]
        self.callbacks = _native.merge_callbacks(self._callbacks, added)

    @contextlib.contextmanager
    def _lent(self) -> Iterator[None]:
        """Lends the engine everything, unless it has it already."""
        if self._running:
            yield
            return
        module = self.lightning_module
        for callback in self._callbacks:
            callback.log, callback.log_dict = module.log, module.log_dict
        self._running = True
        try:
            self._native.lend(self._parts_to_lend())
            self._lend_optimizers()
            yield
        finally:
            self._running = False
            self._native.give_back()
            self._watch_schedulers(None)
            for callback in self._callbacks:
                for name in ("log", "log_dict"):
                    vars(callback).pop(name, None)

    def _parts_to_lend(self) -> dict[str, Any]:
        module, datamodule = self.lightning_module, self.datamodule
        listeners = [item for item in self._loggers if isinstance(item, Callback)] + self._callbacks
        return {
            "config": to_public_tree(self.hparams),
            "module": module,
            "model": model_hooks(module, self, self._compile),
            "datamodule": None if datamodule is None else datamodule_hooks(datamodule, self),
            "callbacks": [(c, callback_hooks(c, self, module)) for c in listeners],
            "loggers": self._loggers,
            "profiler": None if type(self.profiler) is PassThroughProfiler else self.profiler,
        }

    def _adapt_loaders(self, given: Any, stage: str) -> list[LoaderAdapter]:
        if self.world_size > 1 and self.hparams.use_distributed_sampler is not False:
            padded = stage == "train" or self.hparams.pad_evaluation_shards
            given = shard_loaders(given, _native.Shard(self.global_rank, self.world_size, padded))
        if given is not None:
            setattr(self, _LOADER_ATTRIBUTES[stage], given)
        return adapt_loaders(given, stage, fast_paths=self.hparams.fast_paths)

    def _stop_workers(self) -> None:
        for attribute in _LOADER_ATTRIBUTES.values():
            stop_workers(getattr(self, attribute))

    def _configure_optimizers(self) -> None:
        module = self.lightning_module
        optimizers, schedulers = parse_optimizers(module.configure_optimizers())
        if module.automatic_optimization:
            check_schedulers(optimizers, schedulers)
        else:
            schedulers = stepped_by_hand(schedulers)
        self._optimizers = [unwrap_optimizer(optimizer) for optimizer in optimizers]
        self.lr_scheduler_configs = schedulers

    def _lend_optimizers(self) -> None:
        if self._running:
            self._native.set_optimizers(self._optimizers, self._lr_scheduler_configs)
            self._watch_schedulers(self._lend_optimizers)

    def _watch_schedulers(self, on_change: Callable[[], None] | None) -> None:
        for config in self._lr_scheduler_configs:
            vars(config)["_on_change"] = on_change

    def _wrap_optimizer(self, optimizer: Any) -> LightningOptimizer:
        return LightningOptimizer(optimizer, self._native)


def _module_behind(model: Any) -> LightningModule:
    """The module itself, which `torch.compile` may have wrapped."""
    if isinstance(model, type):
        raise TypeError(f"expected a module, got the class {model.__name__}; pass an instance")
    module = getattr(model, "_orig_mod", model)
    if not isinstance(module, LightningModule):
        raise TypeError(
            f"{type(module).__name__} does not derive from nshtrainer's LightningModule; "
            "import that from nshtrainer"
        )
    return module
