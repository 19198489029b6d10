"""Paths, links and checksums."""

import os
from pathlib import Path
from typing import TypeAlias

from nshtrainer import _native
from nshtrainer._output import logger

_AnyPath: TypeAlias = str | os.PathLike[str]


def get_relative_path(source: _AnyPath, destination: _AnyPath) -> Path:
    """The path to `destination` from the folder that holds `source`."""
    return Path(os.path.relpath(destination, Path(source).parent))


def find_symlinks(
    target_file: _AnyPath, *search_directories: _AnyPath, glob_pattern: str = "*"
) -> list[Path]:
    """The links, at any depth in these folders, that lead to the file."""
    target = os.path.realpath(target_file)
    found = (path for folder in search_directories for path in Path(folder).rglob(glob_pattern))
    return sorted(
        {path for path in found if path.is_symlink() and os.path.realpath(path) == target}
    )


def compute_file_checksum(file_path: _AnyPath) -> str:
    """The file's SHA-256, in hexadecimal."""
    return str(_native.sha256_of_file(file_path))


def path_exists(path: _AnyPath, follow_symlinks: bool = True) -> bool:
    """Whether there is anything at the path; a dangling link counts only if it is not followed."""
    return os.path.exists(path) if follow_symlinks else os.path.lexists(path)


def try_symlink_or_copy(
    file_path: _AnyPath,
    link_path: _AnyPath,
    *,
    target_is_directory: bool = False,
    relative: bool = True,
    remove_existing: bool = True,
    throw_on_invalid_target: bool = False,
) -> bool:
    """Points a link at a file or folder; warns and returns False if it cannot.

    `remove_existing` lets it replace a link or a file, but never a real folder or the target.
    """
    if throw_on_invalid_target and not os.path.exists(file_path):
        raise FileNotFoundError(f"cannot link to {file_path}, which does not exist")
    target, link = (Path(p).parent.resolve() / Path(p).name for p in (file_path, link_path))
    try:
        if link in (target, Path(os.path.realpath(target))):
            raise FileExistsError("that is the target itself")
        if os.path.lexists(link) and not remove_existing:
            raise FileExistsError("it exists")
        if relative:
            _native.symlink_or_copy(target, link)
        else:
            link.unlink(missing_ok=True)
            link.symlink_to(target, target_is_directory)
    except OSError as error:
        logger.warning("cannot link %s to %s: %s", link_path, file_path, error)
        return False
    return True
