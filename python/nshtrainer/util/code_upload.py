"""Finding the snapshot of the code that nshrunner took for this run."""

import os
from pathlib import Path


def get_code_dir() -> Path | None:
    """The folder of code to upload, if the run has one and it exists."""
    folder = os.environ.get("NSHRUNNER_SNAPSHOT_DIR")
    return Path(folder) if folder and os.path.isdir(folder) else None
