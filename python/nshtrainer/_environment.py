"""Where, and with what code, a run took place. The engine finds out all that needs no Python."""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path

from typing_extensions import Self

from nshtrainer import _native
from nshtrainer._config import Config, fields


class _Record(Config):
    @classmethod
    def empty(cls) -> Self:
        """The record with every field None."""
        return cls()


class EnvironmentClassInformationConfig(fields.EnvironmentClassInformationConfig, _Record): ...


class EnvironmentSLURMInformationConfig(fields.EnvironmentSLURMInformationConfig, _Record): ...


class EnvironmentLSFInformationConfig(fields.EnvironmentLSFInformationConfig, _Record): ...


class EnvironmentLinuxEnvironmentConfig(fields.EnvironmentLinuxEnvironmentConfig, _Record): ...


class EnvironmentSnapshotConfig(fields.EnvironmentSnapshotConfig, _Record): ...


class EnvironmentPackageConfig(fields.EnvironmentPackageConfig, _Record): ...


class EnvironmentGPUConfig(fields.EnvironmentGPUConfig, _Record): ...


class EnvironmentCUDAConfig(fields.EnvironmentCUDAConfig, _Record): ...


class EnvironmentHardwareConfig(fields.EnvironmentHardwareConfig, _Record): ...


class GitRepositoryConfig(fields.GitRepositoryConfig, _Record): ...


class EnvironmentConfig(fields.EnvironmentConfig, _Record): ...


def capture_environment(
    run_folder: Path | None = None,
    *,
    config: object = None,
    model: object = None,
    datamodule: object = None,
) -> EnvironmentConfig:
    """Describes this process, and the classes of the objects that are given."""
    search_path = [entry for entry in sys.path if isinstance(entry, str)]
    tree = _native.checkpoint.capture_environment(run_folder, search_path)
    tree.update(
        python_executable=sys.executable or None,
        python_version=sys.version,
        config=describe_class_of(config),
        model=describe_class_of(model),
        datamodule=describe_class_of(datamodule),
    )
    return EnvironmentConfig.model_validate(tree)


def describe_class_of(instance: object) -> EnvironmentClassInformationConfig | None:
    """Where an object's class comes from; None for None."""
    if instance is None:
        return None
    cls = type(instance)
    return EnvironmentClassInformationConfig(
        name=cls.__name__,
        module=cls.__module__,
        full_name=f"{cls.__module__}.{cls.__qualname__}",
        file_path=_file_of(cls, inspect.getfile),
        source_file_path=_file_of(cls, inspect.getsourcefile),
    )


def _file_of(cls: type, find: Callable[[type], str | None]) -> Path | None:
    try:
        file = find(cls)
    except (OSError, TypeError):  # A class from a notebook or an extension has none.
        return None
    return Path(file) if file else None
