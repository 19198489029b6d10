"""Changing environment variables for a block of code."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager


@contextmanager
def remove_slurm_environment_variables() -> Iterator[None]:
    """Hides SLURM's variables, so that a job submitted inside a job does not inherit them."""
    with _changed(_unsetting("SLURM_")):
        yield


@contextmanager
def remove_lsf_environment_variables() -> Iterator[None]:
    """Hides LSF's variables."""
    with _changed(_unsetting("LS_", "LSF_", "LSB_", "BSUB_")):
        yield


@contextmanager
def remove_wandb_environment_variables() -> Iterator[None]:
    """Hides W&B's variables."""
    with _changed(_unsetting("WANDB_")):
        yield


@contextmanager
def set_additional_env_vars(additional_env_vars: Mapping[str, str] | None = None) -> Iterator[None]:
    """Sets these variables."""
    with _changed(additional_env_vars or {}):
        yield


def _unsetting(*prefixes: str) -> dict[str, None]:
    return dict.fromkeys(name for name in os.environ if name.startswith(prefixes))


@contextmanager
def _changed(variables: Mapping[str, str | None]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    try:
        _assign(variables)
        yield
    finally:
        _assign(before)


def _assign(variables: Mapping[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
