"""draw the curves of one or several runs, as PNG or SVG"""

import argparse
import fnmatch
from pathlib import Path

from nshtrainer._config.optional import import_optional
from nshtrainer._output import logger
from nshtrainer.cli._folder import RunFolder, find_run
from nshtrainer.cli._text import printable
from nshtrainer.cli.runs import best_of

_MOST_PANELS = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("subjects", nargs="+", metavar="RUN")
    parser.add_argument(
        "-m",
        "--metric",
        action="append",
        metavar="PATTERN",
        help="a metric to draw, or a pattern such as 'val/*'; may be repeated (default: all)",
    )
    parser.add_argument(
        "-o", "--output", type=Path, default="curves.png", help="(default: curves.png)"
    )
    parser.add_argument("--log", action="store_true", help="use a logarithmic axis for the values")


def run(options: argparse.Namespace) -> int:
    if options.output.suffix.lower() not in (".png", ".svg"):
        raise ValueError(f"{options.output} must end in .png or .svg")
    import_optional("matplotlib", "plot")
    from nshtrainer.cli._figure import Line, draw

    folders = [find_run(given) for given in options.subjects]
    lines = [
        Line(label, folder.curves, best_of(folder))
        for label, folder in zip(_labels(folders), folders, strict=True)
    ]
    figure = draw(lines, _chosen_metrics(folders, options.metric), logarithmic=options.log)
    figure.savefig(options.output, dpi=160)
    print(options.output)
    return 0


def _labels(folders: list[RunFolder]) -> list[str]:
    names = [folder.name for folder in folders]
    return [
        printable(f.name if f.name and names.count(f.name) == 1 else f"{f.name} {f.id}".strip())
        for f in folders
    ]


def _chosen_metrics(folders: list[RunFolder], patterns: list[str] | None) -> list[str]:
    logged = sorted({name for folder in folders for name in folder.curves})
    if not logged:
        raise ValueError("no metrics have been logged")
    if patterns is None:
        # A lone number, such as a test score, is no curve.
        curves = [n for n in logged if any(len(f.curves.get(n, ())) > 1 for f in folders)]
        primary = {best["metric"] for folder in folders if (best := best_of(folder))}
        chosen = sorted(
            set(curves or logged) - {"epoch"} or logged,
            key=lambda name: (name not in primary, "loss" not in name, name),
        )
        if len(chosen) > _MOST_PANELS:
            logger.warning("drawing %d of %d metrics; choose with -m", _MOST_PANELS, len(chosen))
        return chosen[:_MOST_PANELS]
    matches = {p: [p] if p in logged else fnmatch.filter(logged, p) for p in patterns}
    if unmatched := [pattern for pattern, names in matches.items() if not names]:
        raise ValueError(f"no metric matches {unmatched[0]}; there are: {', '.join(logged)}")
    return list(dict.fromkeys(name for names in matches.values() for name in names))
