import sys
from pathlib import Path

import torch

from jobs import finish

SCRIPT = Path(__file__).parents[1] / "programs/ddp_twin.py"


def test_two_ranks_match_lightning():
    for package in ("lightning.pytorch", "nshtrainer"):
        finish([sys.executable, SCRIPT, package], patience=140)
    for rank in range(2):
        ours, theirs = (
            torch.load(f"{name}_{rank}.pt") for name in ("nshtrainer", "lightning.pytorch")
        )
        torch.testing.assert_close(ours, theirs)
