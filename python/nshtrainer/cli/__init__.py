"""The `nshtrainer` command, for looking at runs."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import nshtrainer
from nshtrainer import _build_info
from nshtrainer.cli import diff, plot, runs, schema, show, upload, verify


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command, and returns its exit status."""
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.cmake_dir:
        print((Path(nshtrainer.__file__).parent / _build_info.CMAKE_DIR).resolve())
        return 0
    if options.run is None:
        parser.print_help()
        return 2
    try:
        status: int = options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # As under `head`; Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (OSError, ValueError, ImportError) as error:
        print(f"nshtrainer: {error}", file=sys.stderr)
        return 1
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "nshtrainer",
        description="Looks at training runs.",
        epilog="RUN is a run's folder, or the id (or its start) of one under the working folder.",
    )
    parser.add_argument("--version", action="version", version=nshtrainer.__version__)
    parser.add_argument(
        "--cmake-dir", action="store_true", help="print nshtrainer_DIR, for CMake's find_package"
    )
    parser.set_defaults(run=None)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (runs, show, diff, verify, plot, schema, upload):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser
