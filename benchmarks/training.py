"""Times a training step through both front ends, beside their peers."""

import argparse
import contextlib

from contenders import CONTENDERS
from turns import (
    CHECKED_STEPS,
    IN_CPP,
    Contender,
    Record,
    folder_with_data,
    is_installed,
    spread,
    take_turns,
)
from workloads import WORKLOADS, Workload


def takes_part(name: str, work: Workload) -> bool:
    return (work.in_cpp or name not in IN_CPP) and (work.has_images or "channels-last" not in name)


def report(contenders: list[Contender], records: list[Record]) -> None:
    """Compares each contender with the nshtrainer listed last before it."""
    print(f"  {'':26}{'microseconds a step':38}{'nshtrainer is faster by':25}peak MiB  loss")
    ours = records[0]
    for contender, record in zip(contenders, records, strict=True):
        ours = record if "nshtrainer" in contender.name else ours
        gain = "" if ours is record else spread(ours.gains_over(record), ".2f")
        print(
            f"  {contender.name:26}{spread(record.microseconds, ',.0f'):38}{gain:25}"
            f"{contender.peak_mebibytes():8}  {record.loss:.6f}"
        )


def compare(workload: str, options: argparse.Namespace) -> None:
    work = WORKLOADS[workload]
    steps = options.steps or work.steps
    names = [name for name in options.contenders if takes_part(name, work)]
    with folder_with_data(work, max(steps, CHECKED_STEPS)), contextlib.ExitStack() as stack:
        contenders = [
            stack.enter_context(contextlib.closing(Contender(name, workload, options.device)))
            for name in names
        ]
        records = take_turns(contenders, steps, options.rounds)
        print(f"\n{workload}: median (range) of {options.rounds} turns of {steps} steps")
        report(contenders, records)
    by_name = dict(zip(names, records, strict=True))
    for name, record in by_name.items():
        if "nshtrainer" in name and not record.agrees_with(by_name.get("plain", record)):
            raise SystemExit(f"the loss of {name} differs from the plain loop's")


def main() -> None:
    everyone = [*CONTENDERS, *IN_CPP]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--contenders", nargs="+", choices=everyone, default=everyone)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", type=int, help="the length of each turn")
    options = parser.parse_args()
    for name in [name for name in options.contenders if not is_installed(name)]:
        print(f"{name} is not installed, and is left out")
        options.contenders.remove(name)
    for workload in options.workloads:
        compare(workload, options)


if __name__ == "__main__":
    main()
