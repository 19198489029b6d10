"""A training framework for PyTorch, with its engine in C++."""

from nshtrainer import _torch_check  # noqa: F401
from nshtrainer._build_info import VERSION as __version__  # noqa: F401
