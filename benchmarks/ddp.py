"""Times a training step on two ranks through both front ends, beside Lightning's DDP."""

import argparse
import contextlib
import socket

from turns import CHECKED_STEPS, Contender, folder_with_data, is_installed, spread, take_turns
from workloads import WORKLOADS

RANKS = 2
CONTENDERS = ["lightning", "nshtrainer", "cpp-nshtrainer"]


class Team:
    """A contender's ranks, with the variables that a launcher would give them and a thread each."""

    def __init__(self, name: str, workload: str) -> None:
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


def compare(workload: str, steps: int, rounds: int) -> None:
    names = [name for name in CONTENDERS if is_installed(name)]
    batches = max(steps, CHECKED_STEPS) * RANKS
    with folder_with_data(WORKLOADS[workload], batches), contextlib.ExitStack() as stack:
        teams = [stack.enter_context(contextlib.closing(Team(name, workload))) for name in names]
        records = take_turns(teams, steps, rounds)
    print(f"\n{workload}: median (range) of {rounds} turns of {steps} steps")
    print(f"  {'':18}{'microseconds a step':30}{'faster than ' + names[0]:26}loss")
    for name, record in zip(names, records, strict=True):
        times = spread(record.microseconds, ",.0f")
        gains = spread(record.gains_over(records[0]), ".2f")
        print(f"  {name:18}{times:30}{gains:26}{record.loss:.6f}")
        if not record.agrees_with(records[0]):
            raise SystemExit(f"the loss of {name} differs from that of {names[0]}")


def main() -> None:
    in_cpp = [name for name, work in WORKLOADS.items() if work.in_cpp]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=in_cpp, default=["tiny", "mlp"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", type=int, default=468, help="the length of each turn")
    options = parser.parse_args()
    for workload in options.workloads:
        compare(workload, options.steps, options.rounds)


if __name__ == "__main__":
    main()
