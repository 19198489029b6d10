"""Loads torch, and refuses one that the extension was not built against."""

import re

import torch

from nshtrainer._build_info import TORCH_VERSION

if re.findall(r"\d+", torch.__version__)[:3] != TORCH_VERSION.split("."):
    raise ImportError(
        f"nshtrainer was built against torch {TORCH_VERSION}, but torch {torch.__version__} is "
        "installed. Rebuild it from its source folder with:\n"
        "  pip install --upgrade scikit-build-core\n"
        "  pip install --no-build-isolation --no-deps --force-reinstall ."
    )
