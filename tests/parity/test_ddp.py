import subprocess
import sys
from pathlib import Path

import torch

SCRIPT = Path(__file__).parents[1] / "programs/ddp_twin.py"


def test_two_ranks_match_lightning():
    for package in ("lightning.pytorch", "nshtrainer"):
        done = subprocess.run([sys.executable, SCRIPT, package], capture_output=True, timeout=140)
        assert done.returncode == 0, done.stderr.decode()
    for rank in range(2):
        ours, theirs = (
            torch.load(f"{name}_{rank}.pt") for name in ("nshtrainer", "lightning.pytorch")
        )
        torch.testing.assert_close(ours, theirs)
