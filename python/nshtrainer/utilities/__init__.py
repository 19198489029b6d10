"""The helpers that scripts written for Lightning import from its `utilities`."""

from nshtrainer.utilities import exceptions, rank_zero, types
from nshtrainer.utilities.batches import move_data_to_device
from nshtrainer.utilities.exceptions import MisconfigurationException
from nshtrainer.utilities.grads import grad_norm
from nshtrainer.utilities.parsing import AttributeDict
from nshtrainer.utilities.rank_zero import rank_zero_info, rank_zero_only, rank_zero_warn

__all__ = [
    "AttributeDict",
    "MisconfigurationException",
    "exceptions",
    "grad_norm",
    "move_data_to_device",
    "rank_zero",
    "rank_zero_info",
    "rank_zero_only",
    "rank_zero_warn",
    "types",
]
