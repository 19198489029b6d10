"""list runs, with their status and best metric"""

import argparse
import math
from pathlib import Path
from typing import Any

from nshtrainer._output import logger
from nshtrainer.cli._folder import RunFolder, run_folders
from nshtrainer.cli._text import add_json_flag, print_json, print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders", nargs="*", type=Path, metavar="FOLDER", help="where to look (default: here)"
    )
    metric = parser.add_mutually_exclusive_group()
    metric.add_argument("--min", metavar="METRIC", help="rank by this metric's lowest value")
    metric.add_argument("--max", metavar="METRIC", help="rank by this metric's highest value")
    add_json_flag(parser)


def run(options: argparse.Namespace) -> int:
    mode = "min" if options.min else "max"
    ranking = {"monitor": name, "mode": mode} if (name := options.min or options.max) else None
    listed = sorted(_read(options.folders or [Path()], ranking), key=lambda item: item["updated"])
    if ranking:
        sign = 1 if mode == "min" else -1
        listed.sort(key=lambda item: sign * item["best"]["value"] if item["best"] else math.inf)
    if options.json:
        print_json(listed)
    elif listed:
        header = ("ID", "NAME", "STATUS", "UPDATED", "EPOCHS", "STEPS", "METRIC", "BEST")
        print_table(map(_row, listed), header)
    else:
        print("no runs found")
    return 0


def best_of(folder: RunFolder, metric: dict[str, str] | None = None) -> dict[str, Any] | None:
    """The best value that a metric, by default the primary one, has had, and its first step."""
    metric = metric or folder.config.get("primary_metric")
    if metric is None:
        return None
    name = metric["monitor"]
    curve = folder.curves.get(name) or folder.curves.get(f"{name}_epoch", [])
    points = [point for point in curve if not math.isnan(point[1])]
    if not points:
        return None
    step, value = (min if metric["mode"] == "min" else max)(points, key=lambda point: point[1])
    return {"metric": name, "mode": metric["mode"], "value": value, "step": step}


def _read(roots: list[Path], metric: dict[str, str] | None) -> list[dict[str, Any]]:
    if missing := [root for root in roots if not root.is_dir()]:
        raise ValueError(f"{missing[0]} is not a folder")
    listed = []
    for path in {found.resolve() for root in roots for found in run_folders(root)}:
        try:
            folder = RunFolder(path)
            listed.append(folder.summary() | {"best": best_of(folder, metric)})
        except (OSError, ValueError) as error:
            logger.warning("leaving out %s: %s", path, error)
    return listed


def _row(item: dict[str, Any]) -> tuple[Any, ...]:
    best = item["best"] or {}
    who = item["id"], item["name"], item["status"], item["updated"][:16].replace("T", " ")
    return *who, item["epochs"], item["steps"], best.get("metric"), best.get("value")
