"""Whether bfloat16 is fast here."""

import torch


def is_bf16_supported_no_emulation() -> bool:
    """Whether the current GPU computes in bfloat16 natively; False without a GPU."""
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
