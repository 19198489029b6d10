"""compare the configs of two runs or checkpoints"""

import argparse
from typing import Any

from nshtrainer.cli._text import add_json_flag, as_written, flatten, print_json, print_table
from nshtrainer.cli.show import describe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("subjects", nargs=2, metavar="RUN|CHECKPOINT")
    parser.add_argument("--environment", action="store_true", help="compare the environments too")
    add_json_flag(parser)


def run(options: argparse.Namespace) -> int:
    a, b = (_settings(given, options.environment) for given in options.subjects)
    keys = [key for key in a | b if _written(a, key) != _written(b, key)]
    if options.json:
        sides = {"a": a, "b": b}.items()
        print_json({key: {name: side[key] for name, side in sides if key in side} for key in keys})
    elif keys:
        rows = [(key, _written(a, key), _written(b, key)) for key in keys]
        print_table(rows, ["SETTING", *options.subjects])
    else:
        print("the configs are the same")
    return 0


def _settings(given: str, with_environment: bool) -> dict[str, Any]:
    subject = describe(given)
    environment = {"environment": subject["environment"]} if with_environment else {}
    settings = flatten(subject["config"] | environment)
    settings.pop("trainer.id", None)
    return settings


def _written(settings: dict[str, Any], key: str) -> str | None:
    # As text, 1 differs from 1.0 and from true, which in a config mean other things.
    return as_written(settings[key]) if key in settings else None
