"""Python's view of a logger that is implemented in C++."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from nshtrainer import _native
from nshtrainer._config import to_public_tree
from nshtrainer.loggers.logger import Logger
from nshtrainer.utilities.rank_zero import rank_zero_only


class NativeLogger(Logger):
    """Wraps an `nt::Logger` whose folder is `save_dir/name/version`.

    A subclass declared with `native="name"` wraps the C++ loggers of that name that configs build.
    Its `__init__` is not run for those.
    """

    wrappers: ClassVar[dict[str, type["NativeLogger"]]] = {}

    def __init_subclass__(cls, native: str | None = None) -> None:
        super().__init_subclass__()
        if native:
            cls.wrappers[native] = cls

    def __init__(
        self,
        native: Any,
        name: str = "",
        version: int | str | None = None,
        save_dir: str | os.PathLike[str] | None = None,
    ) -> None:
        self._native = native
        self._name = name
        self._version = version
        self._save_dir = save_dir
        self._next_step = 0

    @property
    def name(self) -> str:
        return self._name

    @property
    def version(self) -> int | str:
        return Path(self.log_dir).name if self._version is None else self._version

    @property
    def save_dir(self) -> str:
        return os.fspath(Path(self.log_dir).parent if self._save_dir is None else self._save_dir)

    @property
    def root_dir(self) -> str:
        """The folder that holds each version of the experiment."""
        return str(Path(self.save_dir, self._name))

    @property
    def log_dir(self) -> str:
        return str(self._native.log_dir())

    # The engine learns its rank only from a trainer, and a script may log before it has one.
    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        step = self._next_step if step is None else step
        self._native.log_metrics(metrics, step)
        self._next_step = step + 1

    @rank_zero_only
    def log_hyperparams(self, params: Any) -> None:
        self._native.log_hyperparams(to_public_tree(_without_packages(params)))

    def save(self) -> None:
        self._native.save()

    def finalize(self, status: str) -> None:
        self._native.finalize(status)


def _without_packages(params: Any) -> Any:
    """The installed packages would bury the settings; `run.json` and checkpoints list them."""
    match params:
        case {"trainer": {"environment": {"python_packages": dict()} as environment} as trainer}:
            environment = {**environment, "python_packages": None}
            return {**params, "trainer": {**trainer, "environment": environment}}
    return params


def wrap_native(native: Any) -> NativeLogger:
    """A Python logger around one that a config built in C++."""
    cls = NativeLogger.wrappers.get(native.name(), NativeLogger)
    wrapper = cls.__new__(cls)
    NativeLogger.__init__(wrapper, native)
    return wrapper


def versioned_folder(
    save_dir: str | os.PathLike[str], name: str, version: int | str | None
) -> tuple[Path, int | str]:
    """Lightning's folder for a run, and its version: by default the first unused number."""
    root: Path = _native.user_path(save_dir) / name
    if version is None:
        used = (re.fullmatch(r"version_(\d+)", path.name) for path in root.glob("version_*"))
        version = max((int(match[1]) for match in used if match), default=-1) + 1
    return root / (version if isinstance(version, str) else f"version_{version}"), version
