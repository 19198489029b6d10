"""show a run's or a checkpoint's config, metrics and environment"""

import argparse
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nshtrainer._config import to_public_tree
from nshtrainer.cli._folder import Curve, RunFolder, describe_checkpoint, find_run
from nshtrainer.cli._text import add_json_flag, as_written, flatten, print_json, print_table
from nshtrainer.cli.runs import best_of
from nshtrainer.trainer import TrainerConfig

_CHECKPOINT_FACTS = (
    "run_id",
    "name",
    "epoch",
    "global_step",
    "checkpoint_timestamp",
    "checkpoint_checksum",
)
# The parts of the environment that are shown without --all.
_BRIEF_ENVIRONMENT = ("git.", "slurm.", "lsf.", "linux.hostname", "python_version", "cwd", "seed.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("subject", metavar="RUN|CHECKPOINT")
    parser.add_argument(
        "--all", action="store_true", help="include default settings and the whole environment"
    )
    add_json_flag(parser)


def run(options: argparse.Namespace) -> int:
    subject = describe(options.subject)
    if options.json:
        print_json(subject)
        return 0
    summary = subject["summary"]
    if best := summary.get("best"):
        summary["best"] = "{metric} = {value:.5g} at step {step}".format(**best)
    print_table((key, str(value)) for key, value in summary.items() if value not in (None, ""))
    metrics = subject["metrics"]
    columns = [column.upper() for column in next(iter(metrics.values()), {})]
    _section("Metrics", [(k, *v.values()) for k, v in metrics.items()], ["NAME", *columns])
    _section("Checkpoints", [(path,) for path in subject.get("checkpoints", [])])

    config, environment = flatten(subject["config"]), flatten(subject["environment"])
    if not options.all:
        defaults = flatten({"trainer": to_public_tree(TrainerConfig(id=""))})
        config = {k: v for k, v in config.items() if k not in defaults or defaults[k] != v}
        environment = {k: v for k, v in environment.items() if k.startswith(_BRIEF_ENVIRONMENT)}
    title = "Config" if options.all else "Config, where it is not the default"
    _section(title, [(key, as_written(value)) for key, value in config.items()])
    known = [(key, as_written(value)) for key, value in environment.items() if value is not None]
    _section("Environment", known)
    return 0


def describe(given: str) -> dict[str, Any]:
    """A run or checkpoint as plain data: `summary`, `metrics`, `config` and `environment`."""
    path = Path(given)
    subject = _checkpoint(path) if path.is_file() else _run(find_run(given))
    environment = subject["config"].get("trainer", {}).pop("environment", None)
    return subject | {"environment": subject.get("environment") or environment or {}}


def _run(folder: RunFolder) -> dict[str, Any]:
    return {
        "summary": folder.summary() | {"best": best_of(folder)},
        "metrics": {k: _extremes(curve) for k, curve in folder.curves.items() if k != "epoch"},
        "checkpoints": [str(path.relative_to(folder.path)) for path in folder.checkpoints],
        "config": folder.hparams,
    }


def _checkpoint(path: Path) -> dict[str, Any]:
    metadata = describe_checkpoint(path)
    facts = {key: metadata.get(key) for key in _CHECKPOINT_FACTS}
    return {
        "summary": {"file": str(path.resolve()), **facts},
        "metrics": {name: {"value": value} for name, value in metadata.get("metrics", {}).items()},
        "config": to_public_tree(metadata["hparams"] or {}),
        "environment": metadata.get("environment"),
    }


def _extremes(curve: Curve) -> dict[str, Any]:
    values = [value for _, value in curve if not math.isnan(value)] or [math.nan]
    return {"last": curve[-1][1], "min": min(values), "max": max(values), "step": curve[-1][0]}


def _section(title: str, rows: Sequence[Sequence[Any]], header: Sequence[str] = ()) -> None:
    if rows:
        print(f"\n{title}")
        print_table(rows, header, indent=2)
