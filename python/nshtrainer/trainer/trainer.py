"""The trainer's entry points."""

import contextlib
import os
import warnings
import weakref
from collections.abc import Mapping
from typing import Any

from nshtrainer import _native
from nshtrainer._adapters.batch_norm import batch_norm_left_to_engine
from nshtrainer._adapters.ranks import FrontEnd
from nshtrainer._adapters.spawning import require_main_guard, spawner_for
from nshtrainer._config import MISSING
from nshtrainer._environment import capture_environment
from nshtrainer._output import keeping_warnings
from nshtrainer.checkpoint._pickling import existing
from nshtrainer.trainer.checkpointing import CheckpointingTrainer, take_checkpoint_io
from nshtrainer.trainer.config import TrainerConfig
from nshtrainer.trainer.entry_call import CheckpointPath, EntryCall
from nshtrainer.trainer.keywords import apply_keywords, keyword_signature
from nshtrainer.trainer.own_config import follow_lightning, private_copy
from nshtrainer.trainer.prediction import DistributedPredictionMixin
from nshtrainer.utilities.exceptions import MisconfigurationException


class Trainer(DistributedPredictionMixin, CheckpointingTrainer):
    """Trains and evaluates modules.

    It takes a `TrainerConfig` or a mapping for one, Lightning's keywords, or both. Keywords set
    the config's fields, except that `callbacks`, `logger` and `plugins` add live objects.
    """

    def __init__(
        self, config: TrainerConfig | Mapping[str, Any] | None = None, /, **keywords: Any
    ) -> None:
        self.hparams = private_copy(self.hparams_cls(), config)
        live = apply_keywords(self.hparams, keywords)
        if config is None:
            follow_lightning(self.hparams, live)
        if self.hparams.id is MISSING:
            self.hparams.id = self.hparams.generate_id()
        self._plugins, self._front_end = live.plugins, FrontEnd(self.hparams)
        built = [plugin.create_plugin(self.hparams) for plugin in self.hparams.plugins or ()]
        self._io, plugins = take_checkpoint_io(live.plugins + built)
        self._load_options: dict[str, Any] = {}
        native = _native.Trainer(
            self.hparams._engine_tree(),
            live.callbacks,
            live.logger,
            plugins,
            self._io,
            self._load_options,
            self._front_end,
        )
        super().__init__(native, live.profiler)
        self.strategy._trainer = weakref.proxy(self)
        # As in Lightning, the default saving gives way to a callback that the module brings.
        if config is None and self.hparams.checkpoint_saving.enabled:
            self._default_savers = self.checkpoint_callbacks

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
        call = EntryCall("fit", model, train_dataloaders, datamodule, ckpt_path, weights_only)
        self._run(call, validation=val_dataloaders)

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
        call = EntryCall("validate", model, dataloaders, datamodule, ckpt_path, weights_only)
        return self._run(call, verbose=verbose)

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
        call = EntryCall("test", model, dataloaders, datamodule, ckpt_path, weights_only)
        return self._run(call, verbose=verbose)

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
        if return_predictions is None:
            return_predictions = not self._native.has_temporary_ranks
        call = EntryCall("predict", model, dataloaders, datamodule, ckpt_path, weights_only)
        results = self._run(call, keep_predictions=return_predictions)
        if not return_predictions:
            return None
        return results[0] if len(results) == 1 else results

    @property
    def config(self) -> TrainerConfig:
        """The older name of `hparams`."""
        warnings.warn("use hparams instead of config", DeprecationWarning, stacklevel=2)
        return self.hparams

    @property
    def fast_dev_run(self) -> int | bool:
        """The config's `fast_dev_run`."""
        return self.hparams.fast_dev_run

    @property
    def default_root_dir(self) -> str:
        """The folder for files that have no other home."""
        return str(self._native.default_root_dir)

    @property
    def log_dir(self) -> str:
        """The first logger's folder, or else the default root."""
        folder = getattr(self.logger, "log_dir", None) or getattr(self.logger, "save_dir", None)
        return str(folder or self.default_root_dir)

    def print(self, *args: Any, **kwargs: Any) -> None:
        """Prints on rank 0, without garbling the progress bar."""
        if self.is_global_zero:
            _native.clear_status()
            print(*args, **kwargs)

    def _run(self, call: EntryCall, **options: Any) -> list[Any]:
        """Runs an entry point on every rank."""
        require_main_guard()
        if self._running:
            raise MisconfigurationException(
                f"cannot call {call.entry} inside a run; use another Trainer"
            )
        with contextlib.ExitStack() as stack:
            if self._front_end.spawns:
                self._front_end.spawner = stack.enter_context(spawner_for(self, (call, options)))
            if self._native.sync_batchnorm and self.world_size > 1:
                stack.enter_context(batch_norm_left_to_engine())
            return self._run_here(call, **options)

    def _run_here(
        self,
        call: EntryCall,
        *,
        validation: Any = None,
        verbose: bool = False,
        keep_predictions: bool = False,
    ) -> list[Any]:
        loaders, datamodule = call.data(validation)
        self._attach(call.model, datamodule, loaders_given=loaders is not None)
        ckpt_path = self._choose_checkpoint(call)
        self._record_environment()
        given = self._adapt_loaders(loaders, "train" if call.entry == "fit" else call.entry)
        given_validation = self._adapt_loaders(validation, "validate")
        self._status = "running"
        try:
            with self._lent(), keeping_warnings():
                results: list[Any] = self._native.run(
                    call.entry, given, given_validation, ckpt_path, verbose, keep_predictions
                )
        except BaseException as error:
            self._status = "interrupted"
            # Not beforehand, since a hook may fetch the file, and a requeued job does not need it.
            is_file = ckpt_path not in (None, "best", "last", "none")
            if isinstance(error, _native.IoError) and is_file and self.ckpt_path is None:
                existing(_native.user_path(str(ckpt_path)))
            raise
        finally:
            self._stop_workers()
            self._io.teardown()
        self._status = "finished"
        return results

    def _choose_checkpoint(self, call: EntryCall) -> str | None:
        self._load_options.clear()
        if call.weights_only is not None:
            self._load_options["weights_only"] = call.weights_only
        if call.ckpt_path is not None:
            return os.fspath(call.ckpt_path)
        wants_best = call.model is None and self.checkpoint_callback and not self.fast_dev_run
        return "best" if wants_best else None

    def _record_environment(self) -> None:
        if self.hparams.barebones:
            return
        # Assigning would validate every installed package twice more.
        self.hparams.model_fields_set.add("environment")
        vars(self.hparams)["environment"] = capture_environment(
            self._native.folder, config=self.hparams, model=self._module, datamodule=self.datamodule
        )


Trainer.__init__.__signature__ = keyword_signature(TrainerConfig)  # type: ignore[attr-defined]
