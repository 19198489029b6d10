"""Times a training step on two ranks through both front ends, beside Lightning's DDP."""

import argparse
import contextlib
import math
import os
import socket
import tempfile

from training import CHECKED_STEPS, LOSS_TOLERANCE, Contender, is_installed, save_data, spread
from workloads import WORKLOADS

RANKS = 2
CONTENDERS = ["lightning", "nshtrainer", "cpp-nshtrainer"]


class Team:
    """A contender's ranks, with the variables that a launcher would give them and a thread each."""

    def __init__(self, name: str, workload: str) -> None:
        self.name = name
        self.microseconds: list[float] = []
        with socket.create_server(("127.0.0.1", 0)) as server:
            port = server.getsockname()[1]
        shared = {
            "WORLD_SIZE": str(RANKS),
            "LOCAL_WORLD_SIZE": str(RANKS),
            "MASTER_ADDR": "127.0.0.1",
            "MASTER_PORT": str(port),
            "GLOO_SOCKET_IFNAME": "lo",
            "OMP_NUM_THREADS": "1",
        }
        self._ranks = [
            Contender(name, workload, "cpu", RANK=rank, LOCAL_RANK=rank, **shared)
            for rank in map(str, range(RANKS))
        ]

    def train(self, steps: int, *, shuffle: bool) -> tuple[float, float]:
        """Rank 0's seconds and last loss."""
        for rank in self._ranks:
            rank.ask(steps, shuffle=shuffle)
        results = [rank.result() for rank in self._ranks]
        return results[0]

    def close(self) -> None:
        for rank in reversed(self._ranks):
            rank.close()


def compare(workload: str, options: argparse.Namespace) -> None:
    save_data(WORKLOADS[workload], options.steps * RANKS)
    with contextlib.ExitStack() as stack:
        teams = [
            stack.enter_context(contextlib.closing(Team(name, workload)))
            for name in CONTENDERS
            if is_installed(name)
        ]
        # This run also warms each one up.
        losses = [team.train(CHECKED_STEPS, shuffle=False)[1] for team in teams]
        for team in teams * options.rounds:
            seconds, _ = team.train(options.steps, shuffle=True)
            team.microseconds.append(seconds / options.steps * 1e6)
    print(f"\n{workload}: median (range) of {options.rounds} turns of {options.steps} steps")
    print(f"  {'':18}{'microseconds a step':30}{'faster than ' + teams[0].name:26}loss")
    for team, loss in zip(teams, losses, strict=True):
        gains = [a / b for a, b in zip(teams[0].microseconds, team.microseconds, strict=True)]
        times = spread(team.microseconds, ",.0f")
        print(f"  {team.name:18}{times:30}{spread(gains, '.2f'):26}{loss:.6f}")
        if not math.isclose(loss, losses[0], rel_tol=LOSS_TOLERANCE):
            raise SystemExit(f"the loss of {team.name} differs from that of {teams[0].name}")


def main() -> None:
    in_cpp = [name for name, work in WORKLOADS.items() if work.in_cpp]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=in_cpp, default=["tiny", "mlp"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", type=int, default=468, help="the length of each turn")
    options = parser.parse_args()
    for workload in options.workloads:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            compare(workload, options)


if __name__ == "__main__":
    main()
