"""Loads torch and then the extension, and says how to rebuild one that does not fit the other."""

import importlib
import re

import torch

from nshtrainer._build_info import TORCH_VERSION

_REBUILD = (
    "Rebuild it from its source folder with:\n"
    "  pip install --upgrade scikit-build-core\n"
    "  pip install --no-build-isolation --no-deps --force-reinstall ."
)

if re.findall(r"\d+", torch.__version__)[:3] != TORCH_VERSION.split("."):
    raise ImportError(
        f"nshtrainer was built against torch {TORCH_VERSION}, but torch {torch.__version__} is "
        f"installed. {_REBUILD}"
    )

try:
    importlib.import_module("nshtrainer._native")
except ImportError as error:
    # Builds of one version differ too: one for the CPU lacks the CUDA libraries, say.
    raise ImportError(
        f"nshtrainer was built for another system, or another build of torch ({error}). {_REBUILD}"
    ) from None
