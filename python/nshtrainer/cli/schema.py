"""print a config class's JSON Schema, for an editor to check files with"""

import argparse
import pkgutil
import sys

from pydantic import PydanticUserError

from nshtrainer._config import json_schema
from nshtrainer.cli._text import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name",
        nargs="?",
        default="TrainerConfig",
        metavar="CLASS",
        help="a name in nshtrainer.configs, or your own as module:Class (default: TrainerConfig)",
    )


def run(options: argparse.Namespace) -> int:
    name = options.name
    if ":" in name:
        sys.path.insert(0, "")  # As under `python -m`.
    try:
        schema = json_schema(
            pkgutil.resolve_name(name if ":" in name else f"nshtrainer.configs:{name}")
        )
    except (AttributeError, KeyError, TypeError, PydanticUserError):
        raise ValueError(f"{name} is not a config class") from None
    print_json(schema)
    return 0
