"""compare checkpoints with the checksums in their metadata"""

import argparse
from pathlib import Path

from nshtrainer import _native
from nshtrainer.checkpoint import verify_checkpoint
from nshtrainer.cli._folder import find_run
from nshtrainer.cli._text import add_json_flag, print_json, print_table

_METADATA = ".metadata.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "subjects", nargs="*", metavar="RUN|FOLDER|CHECKPOINT", help="(default: all under here)"
    )
    add_json_flag(parser)


def run(options: argparse.Namespace) -> int:
    paths = sorted({path for given in options.subjects or ["."] for path in _checkpoints(given)})
    if not paths:
        raise ValueError("there are no checkpoints to verify")
    results = [_verify(path) for path in paths]
    if options.json:
        print_json(results)
    else:
        print_table((result["status"], result["problem"] or result["path"]) for result in results)
    return int(any(result["problem"] for result in results))


def _checkpoints(given: str) -> set[Path]:
    """The files that there are, and those that a link or a metadata file says there should be."""
    path = Path(given)
    if path.is_file() or path.suffix == ".ckpt":
        return {path}
    folder = path if path.is_dir() else find_run(given).path
    named = {file for file in folder.rglob("*") if file.suffix == ".ckpt"}
    described = {file.with_name(_described_by(file)) for file in folder.rglob(f"*{_METADATA}")}
    files = named | described
    real = {file.resolve() for file in files if not file.is_symlink()}
    return {file for file in files if not (file.is_symlink() and file.resolve() in real)}


def _described_by(metadata: Path) -> str:
    default = metadata.name.removesuffix(_METADATA) + ".ckpt"
    if metadata.is_symlink():
        return default
    try:
        return Path(_native.checkpoint.read_metadata(metadata)["checkpoint_filename"]).name
    except (OSError, ValueError):
        return default


def _verify(path: Path) -> dict[str, str | None]:
    problem = None
    try:
        status = "ok" if verify_checkpoint(path) else "unchecked"
    except FileNotFoundError:
        status, problem = "missing", f"{path} is gone"
    except (OSError, ValueError) as error:
        status, problem = "damaged", str(error)
    return {"path": str(path), "status": status, "problem": problem}
