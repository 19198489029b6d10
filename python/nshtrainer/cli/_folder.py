"""Finding runs, and reading what their folders hold."""

import csv
import functools
import os
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from nshtrainer import _native
from nshtrainer.checkpoint import load_checkpoint

Curve = list[tuple[int, float]]

_RECORD = "run.json"
# Deep enough for `outputs/DATE/TIME/nshtrainer_logs/ID`, without walking a whole data set.
_SEARCH_DEPTH = 5


class RunFolder:
    """The files of one run, which may still be going on."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._record = _native.config.parse_json((path / _RECORD).read_bytes(), str(path / _RECORD))
        try:
            self.hparams: dict[str, Any] = self._record["hparams"]
            self.config: dict[str, Any] = self.hparams["trainer"]
            self.id: str = self.config["id"]
            self.name = " ".join(self.config["name"])
            self._ended = self._record["status"] != "running"
        except (KeyError, TypeError):
            raise ValueError(f"{path / _RECORD} is not the record of a run") from None

    @property
    def status(self) -> str:
        """How its latest entry point went."""
        if self._ended:
            return str(self._record["status"])
        try:
            with (self.path / ".running").open("rb") as file:
                os.lockf(file.fileno(), os.F_TEST, 0)
        except OSError as error:
            # The test of a held lock fails with EACCES or EAGAIN, and names no file.
            held = isinstance(error, PermissionError | BlockingIOError) and not error.filename
            return "running" if held else "unknown"
        return "killed"

    @functools.cached_property
    def metrics_file(self) -> Path | None:
        """The first CSV logger's file."""
        files = (self.path / folder / "metrics.csv" for folder in self._record["log_dirs"])
        return next((file for file in files if file.is_file()), None)

    def rows(self) -> Iterator[tuple[int, dict[str, float]]]:
        """The step and the metrics of each logging call."""
        if self.metrics_file is None:
            return
        loggers = self.config.get("loggers") or []
        prefix = next((item["prefix"] for item in loggers if item["name"] == "csv"), "")
        with self.metrics_file.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            # A last line without its newline is still being written.
            reader = csv.reader(line for line in file if line.endswith("\n"))
            try:
                names = [_metric_name(cell, prefix) for cell in next(reader, [])]
                for cells in filter(None, reader):
                    row = {n: float(cell) for n, cell in zip(names, cells, strict=False) if cell}
                    yield int(row.pop("step")), row
            except (KeyError, ValueError, OverflowError, csv.Error):
                raise ValueError(f"{file.name} is damaged at line {reader.line_num}") from None

    @functools.cached_property
    def curves(self) -> dict[str, Curve]:
        """Each metric's steps and values: from the CSV file, or else from the checkpoints."""
        rows = self.rows() if self.metrics_file else self._rows_of_checkpoints()
        curves: dict[str, Curve] = {}
        for step, row in rows:
            for name, value in row.items():
                curves.setdefault(name, []).append((step, value))
        return dict(sorted(curves.items()))

    @functools.cached_property
    def checkpoints(self) -> list[Path]:
        """The checkpoint files, oldest first, without the links to them."""
        files = [file for file in self.path.rglob("*.ckpt") if not file.is_symlink()]
        return sorted(files, key=lambda file: (file.stat().st_mtime_ns, file))

    def summary(self) -> dict[str, Any]:
        """Who it is, and how far it has got."""
        epochs, steps = self._record["epochs"], self._record["global_step"]
        if not self._ended:  # The record is as it was at the start.
            logged = [curve[-1][0] + 1 for curve in self.curves.values()]
            steps = max([steps, *logged])
            epochs = max([epochs, *(int(epoch) for _, epoch in self.curves.get("epoch", []))])
        files = filter(None, (self.path / _RECORD, self.metrics_file))
        updated = datetime.fromtimestamp(max(file.stat().st_mtime for file in files))
        return {
            "id": self.id,
            "name": self.name,
            "project": self.config.get("project"),
            "status": self.status,
            "epochs": epochs,
            "steps": steps,
            "updated": updated.isoformat(timespec="milliseconds"),
            "folder": str(self.path.absolute()),
        }

    def _rows_of_checkpoints(self) -> list[tuple[int, dict[str, float]]]:
        saved = filter(None, map(metadata_of, self.checkpoints))
        rows = {max(item["global_step"] - 1, 0): item["metrics"] for item in saved}
        return [(step, {k: float(v) for k, v in rows[step].items()}) for step in sorted(rows)]


def _metric_name(cell: str, prefix: str) -> str:
    name = re.sub(r"^'(?= *[=+@-])", "", cell)  # It keeps a spreadsheet from running the name.
    return name.removeprefix(f"{prefix}-") if prefix else name


def metadata_of(checkpoint: Path) -> dict[str, Any] | None:
    """A checkpoint's metadata as plain data, if it has any."""
    if not Path(_native.checkpoint.metadata_path(checkpoint.resolve())).exists():
        return None
    metadata: dict[str, Any] = _native.checkpoint.metadata_of(checkpoint)
    return metadata


def describe_checkpoint(path: Path) -> dict[str, Any]:
    """A checkpoint's metadata or, lacking that, as much of it as the file itself holds."""
    if metadata := metadata_of(path):
        return metadata
    state = load_checkpoint(path, map_location="meta")
    if not isinstance(state, dict) or "global_step" not in state:
        raise ValueError(f"{path} is not a trainer's checkpoint")
    trainer = state.get("trainer_hyper_parameters") or {}
    return {
        "run_id": trainer.get("id"),
        "epoch": state.get("epoch"),
        "global_step": state["global_step"],
        "hparams": {"trainer": trainer, "model": state.get("hyper_parameters")},
    }


def run_folders(root: Path, depth: int = _SEARCH_DEPTH) -> Iterator[Path]:
    """The folders of the runs at or under `root`. Hidden folders are not searched."""
    if os.path.isfile(root / _RECORD):
        yield root
    elif depth > 0 and os.access(root, os.R_OK):
        with os.scandir(root) as entries:
            names = [entry.name for entry in entries if entry.is_dir() and entry.name[0] != "."]
        for name in sorted(names):
            yield from run_folders(root / name, depth - 1)


def find_run(given: str) -> RunFolder:
    """The run with this folder, or the one under the working folder whose id starts so."""
    if (Path(given) / _RECORD).is_file():
        return RunFolder(Path(given))
    found = [folder for folder in run_folders(Path()) if folder.name.startswith(given)]
    found = [folder for folder in found if folder.name == given] or found
    if not found:
        raise ValueError(f"{given} is neither a run's folder nor an id; try `nshtrainer runs`")
    if len(found) > 1:
        raise ValueError(f"{given} could be any of: {', '.join(map(str, found))}")
    return RunFolder(found[0])
