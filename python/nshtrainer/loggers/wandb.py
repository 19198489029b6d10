"""Logging to Weights & Biases, through its own client."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field
from typing_extensions import Self

from nshtrainer._config import fields, to_public_tree
from nshtrainer._config.optional import import_optional
from nshtrainer._environment import capture_environment
from nshtrainer._output import logger
from nshtrainer._services import only_warn
from nshtrainer.callbacks import Callback
from nshtrainer.callbacks.base import ServiceCallbackConfig
from nshtrainer.checkpoint import CheckpointMetadata
from nshtrainer.loggers._silent import SilentExperiment
from nshtrainer.loggers.base import LoggerConfigBase, logger_registry
from nshtrainer.loggers.logger import Logger
from nshtrainer.utilities.rank_zero import rank_zero_only

if TYPE_CHECKING:
    from nshtrainer.trainer import Trainer, TrainerConfig

_STEP = "trainer/global_step"


class WandbLogger(Logger, Callback):
    """Logs to a W&B run: `experiment`, the one that is open, or a new one.

    `log_model="all"` uploads each checkpoint as it is saved, and `True` those that are left when
    the entry point ends. With `finish`, the run ends there too. Other keywords go to `wandb.init`.
    """

    def __init__(
        self,
        name: str | None = None,
        save_dir: str | os.PathLike[str] = ".",
        version: str | None = None,
        offline: bool = False,
        dir: str | os.PathLike[str] | None = None,
        id: str | None = None,
        project: str | None = None,
        log_model: Literal["all"] | bool = False,
        experiment: Any = None,
        prefix: str = "",
        checkpoint_name: str | None = None,
        finish: bool = False,
        **kwargs: Any,
    ) -> None:
        import_optional("wandb", "wandb")
        self._init: dict[str, Any] = {
            "name": name,
            "dir": os.path.abspath(dir or save_dir),
            "id": version or id,
            "project": project or os.environ.get("WANDB_PROJECT", "lightning_logs"),
            "mode": "offline" if offline else None,
            "resume": "allow",
        } | kwargs
        self._log_model = log_model
        self._prefix = prefix
        self._checkpoint_name = checkpoint_name
        self._finish = finish
        self._run = experiment and _with_step_axis(experiment)
        self._failure: Exception | None = None
        self._unsent: dict[Path, bool] = {}  # Whether each was the best when it was saved.

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_run": None, "_failure": None}

    @property
    def experiment(self) -> Any:
        """The `wandb.Run`, which opens on first use. On other ranks it is a disabled one."""
        if rank_zero_only.rank != 0:
            return _disabled_run()
        if self._failure is not None:  # Each new try could hold up a step for minutes.
            raise self._failure.with_traceback(None)
        if self._run is None:
            wandb = import_optional("wandb", "wandb")
            try:
                self._run = _with_step_axis(wandb.run or _open_run(wandb, self._init))
            except Exception as error:
                self._failure = error
                raise
            self._init["id"] = self._run.id
        return self._run

    @property
    def name(self) -> str:
        return str(self._run.project if self._run else self._init["project"])

    @property
    def version(self) -> str | None:
        run_id: str | None = self._run.id if self._run else self._init["id"]
        return run_id

    @property
    def save_dir(self) -> str:
        return str(self._init["dir"])

    def log_hyperparams(self, params: Any) -> None:
        self.experiment.config.update(to_public_tree(params), allow_val_change=True)

    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        prefix = f"{self._prefix}-" if self._prefix else ""
        row = {prefix + name: value for name, value in metrics.items()}
        self.experiment.log(row if step is None else row | {_STEP: step})

    def log_image(self, key: str, images: list[Any], step: int | None = None, **each: Any) -> None:
        """Logs images. Each keyword, such as `caption`, is a list with one value per image."""
        self._log_media("Image", key, images, step, each)

    def log_audio(self, key: str, audios: list[Any], step: int | None = None, **each: Any) -> None:
        """Logs sounds, as `log_image` does images."""
        self._log_media("Audio", key, audios, step, each)

    def log_video(self, key: str, videos: list[Any], step: int | None = None, **each: Any) -> None:
        """Logs videos, as `log_image` does images."""
        self._log_media("Video", key, videos, step, each)

    def log_table(
        self,
        key: str,
        columns: list[str] | None = None,
        data: list[list[Any]] | None = None,
        dataframe: Any = None,
        step: int | None = None,
    ) -> None:
        """Logs a table, from `columns` and `data` or from a pandas frame."""
        table = import_optional("wandb", "wandb").Table
        self.log_metrics({key: table(columns=columns, data=data, dataframe=dataframe)}, step)

    log_text = log_table

    def watch(
        self, model: Any, log: str | None = "gradients", log_freq: int = 100, log_graph: bool = True
    ) -> None:
        """Records the model's graph, and histograms of its gradients or parameters."""
        self.experiment.watch(model, log=log, log_freq=log_freq, log_graph=log_graph)

    @rank_zero_only
    def log_checkpoint(self, path: Path, *, best: bool = False) -> None:
        """Uploads a copy of the file as `model.ckpt` in a new version of the run's artifact."""
        run = self.experiment
        facts: dict[str, Any] = {"original_filename": path.name}
        with contextlib.suppress(FileNotFoundError):
            metadata = CheckpointMetadata.from_ckpt_path(path)
            facts |= metadata.model_dump(include={"epoch", "global_step", "metrics"})
        name = self._checkpoint_name or re.sub(r"[^\w.-]", "-", f"model-{run.id}", flags=re.ASCII)
        artifact = import_optional("wandb", "wandb").Artifact(name, "model", metadata=facts)
        artifact.add_file(str(path), name="model.ckpt")
        run.log_artifact(artifact, aliases=["latest", "best"] if best else ["latest"])

    def setup(self, trainer: Trainer, pl_module: Any, stage: str) -> None:
        # Now, so that other hooks can call `wandb.log`. The next thing logged reports a failure.
        with contextlib.suppress(Exception):
            _ = self.experiment

    def on_checkpoint_saved(
        self, ckpt_path: Path, metadata_path: Path | None, trainer: Trainer, pl_module: Any
    ) -> None:
        if self._log_model and trainer.is_global_zero:
            self._unsent[ckpt_path] = _is_best(ckpt_path, trainer)
            if self._log_model == "all":
                self._send_checkpoints()

    @rank_zero_only
    def finalize(self, status: str) -> None:
        self._send_checkpoints()
        self._failure = None
        if self._finish and self._run is not None:
            run, self._run = self._run, None
            run.unwatch()
            run.finish(exit_code=int(status != "success"))

    def _send_checkpoints(self) -> None:
        unsent, self._unsent = self._unsent, {}
        for path, best in unsent.items():
            if path.exists():
                with only_warn(f"upload {path} to W&B"):
                    self.log_checkpoint(path, best=best)

    def _log_media(
        self, kind: str, key: str, items: list[Any], step: int | None, each: Mapping[str, Any]
    ) -> None:
        media = getattr(import_optional("wandb", "wandb"), kind)
        if uneven := [name for name, values in each.items() if len(values) != len(items)]:
            raise ValueError(f"{uneven[0]} needs one value for each of the {len(items)} items")
        options = ({name: values[i] for name, values in each.items()} for i in range(len(items)))
        self.log_metrics({key: [media(item, **next(options)) for item in items]}, step)


def run_arguments(config: Mapping[str, Any], project: str | None) -> dict[str, Any]:
    """What W&B calls the run that has these `TrainerConfig` fields."""
    return {
        "id": config["id"],
        "name": " ".join(config["name"]) or None,
        "project": project or config["project"] or "nshtrainer",
        "tags": config["tags"] or None,
        "notes": "\n".join(f"- {note}" for note in config["notes"]) or None,
    }


def _disabled_run() -> Any:
    wandb = import_optional("wandb", "wandb")
    run = wandb.run or wandb.init(mode="disabled")
    # A forked rank inherits the run that rank 0 has open.
    return run if run.disabled else SilentExperiment()


def _open_run(wandb: Any, arguments: Mapping[str, Any]) -> Any:
    os.makedirs(arguments["dir"], exist_ok=True)
    given = arguments.get("settings") or {}
    if not isinstance(given, Mapping):
        given = {name: getattr(given, name) for name in given.model_fields_set}
    # The client drops the password of a remote's URL but keeps the user name, often a token.
    git = capture_environment().git
    settings = {"git_remote_url": git and git.remote_url, **given}
    return wandb.init(**{**arguments, "settings": settings})


def _with_step_axis(run: Any) -> Any:
    run.define_metric(_STEP)
    run.define_metric("*", step_metric=_STEP, step_sync=True)
    return run


def _is_best(path: Path, trainer: Trainer) -> bool:
    ranking = (c for c in trainer.checkpoint_callbacks if getattr(c, "monitor", None))
    return any(c.best_model_path == str(path) for c in ranking)


def _is_installed() -> bool:
    found = importlib.util.find_spec("wandb") is not None
    if not found:
        logger.warning("the W&B logger is off, as it needs: pip install 'nshtrainer[wandb]'")
    return found


@logger_registry.register
class WandbLoggerConfig(fields.WandbLoggerConfig, LoggerConfigBase, ServiceCallbackConfig):
    enabled: bool = Field(default_factory=_is_installed)

    def offline_(self, value: bool = True) -> Self:
        """Sets `offline`."""
        self.offline = value
        return self

    def core_(self, value: bool = True) -> Self:
        """Sets `use_wandb_core`."""
        self.use_wandb_core = value
        return self

    def create_logger(self, trainer_config: TrainerConfig) -> WandbLogger | None:
        if not self.enabled:
            return None
        if not self.use_wandb_core:
            raise ValueError("use_wandb_core=False asks for a service that wandb no longer has")
        return WandbLogger(
            save_dir=self.resolve_log_dir(trainer_config),
            offline=self.offline,
            log_model="all" if self.log_model == "all" else self.log_model in (True, "latest"),
            finish=True,
            **run_arguments(dict(trainer_config), self.project),
        )

    def create_callbacks(self, trainer_config: TrainerConfig) -> Iterator[Any]:
        for config in (self.watch, self.log_code):
            if self.enabled and config:
                yield from config.create_callbacks(trainer_config)
