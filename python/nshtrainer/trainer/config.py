"""Everything about a run but its model and data."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from typing_extensions import Self

from nshtrainer import _native
from nshtrainer._config import MISSING, AllowMissing, Config, fields, to_tree
from nshtrainer._environment import EnvironmentConfig
from nshtrainer.callbacks.checkpoint import CheckpointSavingConfig as CheckpointSavingConfig
from nshtrainer.hub import HuggingFaceHubConfig  # noqa: F401
from nshtrainer.loggers import LoggerConfigBase, logger_registry
from nshtrainer.profiler import profiler_registry
from nshtrainer.trainer.foreign import foreign_config, service_callbacks
from nshtrainer.trainer.keywords import plain_keywords
from nshtrainer.trainer.strategy import sharded_strategy_named


class GradientClippingConfig(fields.GradientClippingConfig, Config):
    pass


class DirectoryConfig(fields.DirectoryConfig, Config):
    def resolve_run_root_directory(self, run_id: str) -> Path:
        """Creates and returns a run's folder, and keeps git from seeing it."""
        return self.resolve_subdirectory(run_id, "")

    def resolve_subdirectory(self, run_id: str, subdirectory: str) -> Path:
        """Creates and returns a folder inside a run's."""
        return Path(_native.resolve_subdirectory(to_tree(self), run_id, subdirectory))


class TrainerConfig(fields.TrainerConfig, Config):
    """Everything about a run but its model and data.

    A method that ends in `_` changes the config and returns it; its `with_` twin changes a copy.
    """

    id: AllowMissing[str] = MISSING

    @property
    def full_name(self) -> str:
        """The parts of `name`, joined by spaces."""
        return " ".join(self.name)

    @classmethod
    def generate_id(cls, *, length: int = 8) -> str:
        """A random id, from a generator that global seeding does not affect."""
        return str(_native.generate_id(length))

    @classmethod
    def set_seed(cls, seed: int | None = None) -> None:
        """Seeds the generator of ids; by default from the clock."""
        _native.seed_ids(time.time_ns() // 10**6 if seed is None else seed)

    def enabled_loggers(self) -> Iterable[LoggerConfigBase]:
        """`loggers` or the default ones, then `actsave_logger`; none under `barebones`."""
        if self.barebones:
            return []
        loggers = self.loggers
        if loggers is None:
            loggers = [logger_registry.construct(tree) for tree in _native.default_loggers()]
        return [*loggers, *([] if self.actsave_logger is None else [self.actsave_logger])]

    def _logger_named(self, name: str) -> Any:
        return next((c for c in self.enabled_loggers() if getattr(c, "name", None) == name), None)

    @property
    def csv_logger(self) -> Any:
        """The first `csv` logger's config, or None."""
        return self._logger_named("csv")

    @property
    def tensorboard_logger(self) -> Any:
        """The first `tensorboard` logger's config, or None."""
        return self._logger_named("tensorboard")

    @property
    def wandb_logger(self) -> Any:
        """The first `wandb` logger's config, or None."""
        return self._logger_named("wandb")

    def reset_run(
        self,
        *,
        id: bool = True,
        basic: bool = True,
        project_root: bool = True,
        environment: bool = True,
    ) -> Self:
        """A copy with a new id, and no name, project, tags, notes, directory or environment."""
        copy = self.model_copy(deep=True)
        if id:
            copy.id = self.generate_id()
        if basic:
            copy.name_().project_(None).tags_().notes_()
        if project_root:
            copy.directory = DirectoryConfig()
        if environment:
            copy.environment = EnvironmentConfig.empty()
        return copy

    def id_(self, value: str) -> Self:
        """Sets the id."""
        return self._set("id", value)

    def with_id(self, value: str) -> Self:
        return self.model_copy(deep=True).id_(value)

    def name_(self, *parts: str) -> Self:
        """Sets the name."""
        return self._set("name", list(parts))

    def with_name(self, *parts: str) -> Self:
        return self.model_copy(deep=True).name_(*parts)

    def project_(self, project: str | None) -> Self:
        """Sets the project."""
        return self._set("project", project)

    def with_project(self, project: str | None) -> Self:
        return self.model_copy(deep=True).project_(project)

    def tags_(self, *tags: str) -> Self:
        """Replaces the tags."""
        return self._set("tags", list(tags))

    def with_tags(self, *tags: str) -> Self:
        return self.model_copy(deep=True).tags_(*tags)

    def add_tags_(self, *tags: str) -> Self:
        """Adds tags."""
        return self.tags_(*self.tags, *tags)

    def with_added_tags(self, *tags: str) -> Self:
        return self.model_copy(deep=True).add_tags_(*tags)

    def notes_(self, *notes: str) -> Self:
        """Replaces the notes."""
        return self._set("notes", list(notes))

    def with_notes(self, *notes: str) -> Self:
        return self.model_copy(deep=True).notes_(*notes)

    def add_notes_(self, *notes: str) -> Self:
        """Adds notes."""
        return self.notes_(*self.notes, *notes)

    def with_added_notes(self, *notes: str) -> Self:
        return self.model_copy(deep=True).add_notes_(*notes)

    def meta_(self, meta: dict[str, Any] | None = None, /, **items: Any) -> Self:
        """Merges into `meta`."""
        return self._set("meta", self.meta | (meta or {}) | items)

    def with_meta(self, meta: dict[str, Any] | None = None, /, **items: Any) -> Self:
        return self.model_copy(deep=True).meta_(meta, **items)

    def debug_(self, value: bool = True) -> Self:
        """Sets `debug`."""
        return self._set("debug", value)

    def with_debug(self, value: bool = True) -> Self:
        return self.model_copy(deep=True).debug_(value)

    def fast_dev_run_(self, value: int | bool = True) -> Self:
        """Sets `fast_dev_run`."""
        return self._set("fast_dev_run", value)

    def with_fast_dev_run(self, value: int | bool = True) -> Self:
        return self.model_copy(deep=True).fast_dev_run_(value)

    def barebones_(self, value: bool = True) -> Self:
        """Sets `barebones`."""
        return self._set("barebones", value)

    def with_barebones(self, value: bool = True) -> Self:
        return self.model_copy(deep=True).barebones_(value)

    def ckpt_path_(self, path: str | Path | None) -> Self:
        """Sets the checkpoint to start from."""
        return self._set("ckpt_path", path)

    def with_ckpt_path(self, path: str | Path | None) -> Self:
        return self.model_copy(deep=True).ckpt_path_(path)

    def project_root_(self, path: str | Path) -> Self:
        """Sets the project's folder."""
        self.directory.project_root = Path(path)
        return self

    def with_project_root(self, path: str | Path) -> Self:
        return self.model_copy(deep=True).project_root_(path)

    def _set(self, field: str, value: Any) -> Self:
        setattr(self, field, value)
        return self

    def _engine_tree(self) -> dict[str, Any]:
        """The tree that the engine reads, without the plugins and the keywords' live objects."""
        own = self.model_copy(update={"plugins": None})
        tree = to_tree(own, lambda config: foreign_config(config, self))
        tree["callbacks"][:0] = service_callbacks(self)
        del tree["hf_hub"]
        for field in ("lightning_kwargs", "additional_lightning_kwargs"):
            tree[field] = plain_keywords(tree[field])
        if isinstance(self.profiler, str):  # Left as a name, it would get the engine's own.
            printing = profiler_registry.construct({"name": self.profiler, "filename": ""})
            tree["profiler"] = foreign_config(printing, self)
        if sharded := sharded_strategy_named(self.strategy):
            tree["strategy"] = foreign_config(sharded, self)
        return tree

    def _settings(self) -> Any:
        return _native.RunSettings(self._engine_tree())
