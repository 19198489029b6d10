"""The trainer's entry points."""

import contextlib
import os
import warnings
import weakref
from collections.abc import Iterator, Mapping
from typing import Any

from nshtrainer import _native
from nshtrainer._adapters.batch_norm import batch_norm_left_to_engine
from nshtrainer._adapters.callbacks import CHECKPOINT, LentCallbacks, callback_hooks, role_of
from nshtrainer._adapters.loaders import LoaderAdapter, adapt_loaders, stop_workers
from nshtrainer._adapters.model import datamodule_hooks, model_hooks, outranked_loaders
from nshtrainer._adapters.optimizers import check_schedulers, parse_optimizers, stepped_by_hand
from nshtrainer._adapters.ranks import FrontEnd
from nshtrainer._adapters.sharding import shard_loaders
from nshtrainer._adapters.spawning import require_main_guard, spawner_for
from nshtrainer._config import MISSING, to_public_tree
from nshtrainer._environment import capture_environment
from nshtrainer._output import keeping_warnings
from nshtrainer.callbacks import Callback
from nshtrainer.callbacks.early_stopping import EarlyStopping
from nshtrainer.model.mixins.callback import as_callbacks, registered_callbacks
from nshtrainer.model.module import LightningModule
from nshtrainer.model.optimizer import LightningOptimizer, unwrap_optimizer
from nshtrainer.profiler import PassThroughProfiler
from nshtrainer.trainer.checkpointing import CheckpointingTrainer, take_checkpoint_io
from nshtrainer.trainer.config import TrainerConfig
from nshtrainer.trainer.keywords import apply_keywords, keyword_signature
from nshtrainer.trainer.own_config import follow_lightning, private_copy
from nshtrainer.trainer.prediction import DistributedPredictionMixin
from nshtrainer.utilities.exceptions import MisconfigurationException
from nshtrainer.utilities.types import LRSchedulerConfig

CheckpointPath = str | os.PathLike[str] | None

_LOADER_ATTRIBUTES = {
    "train": "train_dataloader",
    "validate": "val_dataloaders",
    "test": "test_dataloaders",
    "predict": "predict_dataloaders",
}


class Trainer(DistributedPredictionMixin, CheckpointingTrainer):
    """Trains and evaluates modules.

    It takes a `TrainerConfig` or a mapping for one, Lightning's keywords, or both. Keywords set
    the config's fields, except that `callbacks`, `logger` and `plugins` add live objects.
    """

    train_dataloader: Any = None
    val_dataloaders: Any = None
    test_dataloaders: Any = None
    predict_dataloaders: Any = None
    datamodule: Any = None

    def __init__(
        self, config: TrainerConfig | Mapping[str, Any] | None = None, /, **keywords: Any
    ) -> None:
        self.hparams = private_copy(self.hparams_cls(), config)
        live = apply_keywords(self.hparams, keywords)
        if config is None:
            follow_lightning(self.hparams, live)
        if self.hparams.id is MISSING:
            self.hparams.id = self.hparams.generate_id()
        tree = self.hparams._engine_tree()
        self._plugins, self._front_end = list(live.plugins), FrontEnd(self.hparams)
        self._io = take_checkpoint_io(tree, live.plugins, self.hparams)
        super().__init__(
            _native.Trainer(
                tree, live.callbacks, live.logger, live.plugins, self._io, self._front_end
            )
        )
        self.loggers: list[Any]
        self.strategy._trainer = weakref.proxy(self)
        self.callbacks, self.loggers = self._native.take_components()
        # As in Lightning, the default saving gives way to a callback that the module brings.
        by_default = config is None and self.hparams.checkpoint_saving.enabled
        self._default_savers = self.checkpoint_callbacks if by_default else []
        self._outranked_loaders: set[str] = set()
        self.profiler: Any = live.profiler or self._native.take_profiler() or PassThroughProfiler()
        self._module: LightningModule | None = None
        self._compile: Any = None
        self._optimizers: list[Any] = []
        self._schedulers: list[LRSchedulerConfig] = []
        self._backward_arguments: list[Any] = []
        self._running = False

    def fit(
        self,
        model: Any,
        train_dataloaders: Any = None,
        val_dataloaders: Any = None,
        datamodule: Any = None,
        ckpt_path: CheckpointPath = None,
        weights_only: bool | None = None,
    ) -> None:
        """Trains the model."""
        self._run(
            "fit",
            model,
            train_dataloaders,
            datamodule,
            ckpt_path,
            weights_only,
            validation=val_dataloaders,
        )

    def validate(
        self,
        model: Any = None,
        dataloaders: Any = None,
        ckpt_path: CheckpointPath = None,
        verbose: bool = True,
        datamodule: Any = None,
        weights_only: bool | None = None,
    ) -> list[dict[str, float]]:
        """Validates the model, and returns each loader's metrics."""
        return self._run(
            "validate", model, dataloaders, datamodule, ckpt_path, weights_only, verbose=verbose
        )

    def test(
        self,
        model: Any = None,
        dataloaders: Any = None,
        ckpt_path: CheckpointPath = None,
        verbose: bool = True,
        datamodule: Any = None,
        weights_only: bool | None = None,
    ) -> list[dict[str, float]]:
        """Tests the model, and returns each loader's metrics."""
        return self._run(
            "test", model, dataloaders, datamodule, ckpt_path, weights_only, verbose=verbose
        )

    def predict(
        self,
        model: Any = None,
        dataloaders: Any = None,
        datamodule: Any = None,
        return_predictions: bool | None = None,
        ckpt_path: CheckpointPath = None,
        weights_only: bool | None = None,
    ) -> list[Any] | None:
        """Returns the prediction of each batch; with several loaders, a list of those for each.

        Each rank returns its own. Spawned and forked ranks cannot, so by default they return None.
        """
        keep = (
            not self._native.has_temporary_ranks
            if return_predictions is None
            else return_predictions
        )
        results = self._run(
            "predict", model, dataloaders, datamodule, ckpt_path, weights_only, keep=keep
        )
        if not keep:
            return None
        return results[0] if len(results) == 1 else results

    @property
    def config(self) -> TrainerConfig:
        """The older name of `hparams`."""
        warnings.warn("use hparams instead of config", DeprecationWarning, stacklevel=2)
        return self.hparams

    @property
    def lightning_module(self) -> Any:
        """The module of the latest entry point, or None."""
        return self._module

    model = lightning_module

    @property
    def fast_dev_run(self) -> int | bool:
        """The config's `fast_dev_run`."""
        return self.hparams.fast_dev_run

    @property
    def logger(self) -> Any:
        """The first logger, or None."""
        return self.loggers[0] if self.loggers else None

    @logger.setter
    def logger(self, logger: Any) -> None:
        self.loggers = [logger] if logger else []

    @property
    def early_stopping_callbacks(self) -> list[EarlyStopping]:
        """The callbacks that stop the fit early."""
        return [callback for callback in self.callbacks if isinstance(callback, EarlyStopping)]

    @property
    def early_stopping_callback(self) -> EarlyStopping | None:
        """The first of them, or None."""
        return next(iter(self.early_stopping_callbacks), None)

    @property
    def default_root_dir(self) -> str:
        """The folder for files that have no other home."""
        return str(self._native.default_root_dir)

    @property
    def log_dir(self) -> str:
        """The first logger's folder, or else the default root."""
        folder = getattr(self.logger, "log_dir", None) or getattr(self.logger, "save_dir", None)
        return str(folder or self.default_root_dir)

    @property
    def optimizers(self) -> list[Any]:
        """The optimizers. Assign a new list to replace them."""
        return self._optimizers

    @optimizers.setter
    def optimizers(self, optimizers: list[Any]) -> None:
        self._set_optimizers(optimizers, self._schedulers)

    @property
    def lr_scheduler_configs(self) -> list[LRSchedulerConfig]:
        """The schedulers. Assign a new list to replace them."""
        return self._schedulers

    @lr_scheduler_configs.setter
    def lr_scheduler_configs(self, schedulers: list[LRSchedulerConfig]) -> None:
        self._set_optimizers(self._optimizers, schedulers)

    def print(self, *args: Any, **kwargs: Any) -> None:
        """Prints on rank 0, without garbling the progress bar."""
        if self.is_global_zero:
            _native.clear_status()
            print(*args, **kwargs)

    def _run(self, entry: str, *arguments: Any, **options: Any) -> list[Any]:
        """Runs an entry point on every rank."""
        require_main_guard()
        if self._running:
            raise MisconfigurationException(
                f"cannot call {entry} inside a run; use another Trainer"
            )
        with contextlib.ExitStack() as stack:
            if self._front_end.spawns:
                call = ((entry, *arguments), options)
                self._front_end.spawner = stack.enter_context(spawner_for(self, call))
            if self._native.sync_batchnorm and self.world_size > 1:
                stack.enter_context(batch_norm_left_to_engine())
            return self._run_here(entry, *arguments, **options)

    def _run_here(
        self,
        entry: str,
        model: Any,
        loaders: Any,
        datamodule: Any,
        ckpt_path: CheckpointPath,
        weights_only: bool | None,
        *,
        validation: Any = None,
        verbose: bool = False,
        keep: bool = False,
    ) -> list[Any]:
        if datamodule is None and hasattr(loaders, "train_dataloader"):
            loaders, datamodule = None, loaders
        if datamodule is not None and (loaders is not None or validation is not None):
            raise MisconfigurationException(f"pass {entry} loaders or a datamodule, not both")
        self._attach(model, datamodule, loaders_given=loaders is not None)
        if (
            model is None
            and ckpt_path is None
            and self.checkpoint_callback
            and not self.fast_dev_run
        ):
            ckpt_path = "best"
        self._io.weights_only = weights_only
        if not self.hparams.barebones:
            # Assigning would validate every installed package twice more.
            self.hparams.model_fields_set.add("environment")
            vars(self.hparams)["environment"] = capture_environment(
                self._native.folder,
                config=self.hparams,
                model=self._module,
                datamodule=self.datamodule,
            )
        options = {
            "ckpt_path": None if ckpt_path is None else os.fspath(ckpt_path),
            "verbose": verbose,
            "return_predictions": keep,
        }
        given = self._adapt_loaders(loaders, "train" if entry == "fit" else entry)
        given_validation = self._adapt_loaders(validation, "validate")
        self._status = "running"
        try:
            with self._lent(), keeping_warnings():
                results: list[Any] = self._native.run(entry, given, given_validation, options)
        except BaseException:
            self._status = "interrupted"
            raise
        finally:
            for attribute in _LOADER_ATTRIBUTES.values():
                stop_workers(getattr(self, attribute))
            self._io.teardown()
        self._status = "finished"
        return results

    def _attach(self, model: Any, datamodule: Any, *, loaders_given: bool) -> None:
        if model is not None:
            module = getattr(model, "_orig_mod", model)
            if not isinstance(module, LightningModule):
                raise TypeError(
                    f"{type(module).__name__} does not derive from nshtrainer's LightningModule; "
                    "import that from nshtrainer"
                )
            self._module, self._compile = module, None if module is model else model.dynamo_ctx
        if self._module is None:
            raise MisconfigurationException("pass a model; this trainer has not yet had one")
        if datamodule is None:
            self._outranked_loaders = outranked_loaders(self._module, loaders_given=loaders_given)
        else:
            self.datamodule, self._outranked_loaders = datamodule, set()
        if self.datamodule is not None:
            self.datamodule.trainer = self
        module = self._module
        module.trainer = self
        own = as_callbacks(module.configure_callbacks())
        added = own + registered_callbacks(module, self.datamodule)
        if any(role_of(callback) == CHECKPOINT for callback in added):
            self.callbacks = [c for c in self.callbacks if c not in self._default_savers]
        self.callbacks = _native.merge_callbacks(self.callbacks, added)

    @contextlib.contextmanager
    def _lent(self) -> Iterator[None]:
        """Lends the engine the module, callbacks, loggers and optimizers."""
        if self._running:
            yield
            return
        module, datamodule = self.lightning_module, self.datamodule
        for callback in self.callbacks:
            callback.log, callback.log_dict = module.log, module.log_dict
        listeners = [item for item in self.loggers if isinstance(item, Callback)] + self.callbacks
        callbacks, self.callbacks = self.callbacks, LentCallbacks(self.callbacks)
        self._running = True
        try:
            self._native.lend(
                {
                    "config": to_public_tree(self.hparams),
                    "model": model_hooks(module, self, self._compile),
                    "datamodule": None
                    if datamodule is None
                    else datamodule_hooks(datamodule, self),
                    "callbacks": [(c, callback_hooks(c, self, module)) for c in listeners],
                    "loggers": self.loggers,
                    "module": module,
                    "profiler": None
                    if type(self.profiler) is PassThroughProfiler
                    else self.profiler,
                }
            )
            self._native.set_optimizers(self._optimizers, self._schedulers)
            yield
        finally:
            self._running, self.callbacks = False, callbacks
            self._native.give_back()
            for callback in self.callbacks:
                for name in ("log", "log_dict"):
                    vars(callback).pop(name, None)

    def _adapt_loaders(self, given: Any, stage: str) -> list[LoaderAdapter]:
        if self.world_size > 1 and self.hparams.use_distributed_sampler is not False:
            padded = stage == "train" or self.hparams.pad_evaluation_shards
            given = shard_loaders(given, _native.Shard(self.global_rank, self.world_size, padded))
        if given is not None:
            setattr(self, _LOADER_ATTRIBUTES[stage], given)
        return adapt_loaders(given, stage, fast_paths=self.hparams.fast_paths)

    def _configure_optimizers(self) -> None:
        module = self.lightning_module
        optimizers, schedulers = parse_optimizers(module.configure_optimizers())
        if module.automatic_optimization:
            check_schedulers(optimizers, schedulers)
        else:
            schedulers = stepped_by_hand(schedulers)
        self._set_optimizers(optimizers, schedulers)

    def _set_optimizers(self, optimizers: list[Any], schedulers: list[LRSchedulerConfig]) -> None:
        self._optimizers = [unwrap_optimizer(optimizer) for optimizer in optimizers]
        self._schedulers = list(schedulers)
        if self._running:
            self._native.set_optimizers(self._optimizers, self._schedulers)

    def _wrap_optimizer(self, optimizer: Any) -> LightningOptimizer:
        return LightningOptimizer(optimizer, self._native)


Trainer.__init__.__signature__ = keyword_signature(TrainerConfig)  # type: ignore[attr-defined]
