"""Tables and JSON on standard output."""

import argparse
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from nshtrainer import _native


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    """Gives a listing its `--json`."""
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def print_json(tree: Any) -> None:
    """Prints strict JSON, in which infinities and NaN are strings."""
    print(_native.config.format_json(tree, 2))


def printable(text: str) -> str:
    """Users' text on one line, with nothing that a terminal would act on."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def as_written(value: Any) -> str:
    """A config's value as it would stand in a file."""
    return str(_native.config.format_json(value, -1))


def print_table(rows: Iterable[Sequence[Any]], header: Sequence[str] = (), indent: int = 0) -> None:
    """Prints aligned columns. Those of numbers are aligned on the right, and None is a dash."""
    body = list(rows)
    numeric = [any(isinstance(v, int | float) for v in c) for c in zip(*body, strict=True)]
    lines = [[_cell(value) for value in row] for row in ([header, *body] if header else body)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = (" " * (width - _width(text)) for text, width in zip(line, widths, strict=True))
        cells = zip(line, gaps, numeric, strict=True)
        text = "  ".join(gap + cell if right else cell + gap for cell, gap, right in cells)
        print(" " * indent + text.rstrip())


def flatten(tree: Any, path: str = "") -> dict[str, Any]:
    """The leaves of a tree by their paths, such as `loggers[0].name`. A plain list is a leaf."""
    if isinstance(tree, Mapping) and (tree or not path):
        children = {f"{path}.{key}" if path else key: item for key, item in tree.items()}
    elif isinstance(tree, list) and any(isinstance(item, Mapping) for item in tree):
        children = {f"{path}[{index}]": item for index, item in enumerate(tree)}
    else:
        return {path: tree}
    return {k: v for key, item in children.items() for k, v in flatten(item, key).items()}


def _cell(value: Any) -> str:
    if value is None or value == "":
        return "-"
    return f"{value:.5g}" if isinstance(value, float) else printable(str(value))


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)
