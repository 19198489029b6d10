"""Logging to a CSV file."""

import os

from nshtrainer import _native
from nshtrainer._config import fields
from nshtrainer.loggers.base import NativeLoggerConfig, logger_registry
from nshtrainer.loggers.native import NativeLogger, versioned_folder


class CSVLogger(NativeLogger, native="csv"):
    """Appends to `metrics.csv` and writes `hparams.yaml`, in `save_dir/name/version_N`."""

    def __init__(
        self,
        save_dir: str | os.PathLike[str],
        name: str | None = "lightning_logs",
        version: int | str | None = None,
        prefix: str = "",
        flush_logs_every_n_steps: int = 100,
    ) -> None:
        folder, version = versioned_folder(save_dir, name or "", version)
        native = _native.CsvLogger(folder, prefix, flush_logs_every_n_steps)
        super().__init__(native, name or "", version, save_dir)


@logger_registry.register
class CSVLoggerConfig(fields.CSVLoggerConfig, NativeLoggerConfig):
    pass
