"""How the processes of a run start, meet and end, with the scripted ranks of programs/world.cpp."""

import contextlib
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest
import torch

from jobs import BUILT, Job, free_port, wait_until

PROGRAM = BUILT / "world"
MEET = "join launch group"
STUCK = "await=never"


class Script(Job):
    """The program with its steps."""

    def __init__(self, steps, prefix=(), program=PROGRAM, **variables):
        super().__init__([*prefix, program, *steps.split()], **variables)

    def said(self, word):
        lines = (line.split(" ", 2) for line in self.read().splitlines())
        return sorted((int(line[0]), *line[2:]) for line in lines if line[1:2] == [word])

    def wait_for(self, word, count):
        wait_until(lambda: len(self.said(word)) >= count)
        return self.said(word)

    def errors(self):
        return [line for line in self.read().splitlines() if line.startswith("error: ")]


@pytest.fixture(scope="module")
def start():
    with contextlib.ExitStack() as jobs:
        yield lambda *args, **kwargs: jobs.enter_context(
            contextlib.closing(Script(*args, **kwargs))
        )


def from_outside(start, steps, size=2, **variables):
    variables = {"WORLD_SIZE": size, "MASTER_PORT": free_port(), **variables}
    return [start(steps, RANK=rank, **variables) for rank in range(size)]


def on_all(size, value):
    return [(rank, value) for rank in range(size)]


def test_launched_ranks_share_text_and_sum_in_independent_groups(start):
    job = start("join share=a launch launch share=b group group sum=1 sum=0", WORLD_SIZE=3)
    assert job.end() == 0, job.output
    assert job.said("shared") == sorted(on_all(3, "a0") + on_all(3, "b0"))
    assert job.said("sum") == sorted(on_all(3, "6") * 2)


def test_ranks_start_where_the_launcher_did_with_its_exact_arguments(start):
    Path("my program").symlink_to(PROGRAM)
    Path("elsewhere").mkdir()
    job = start(f"chdir=elsewhere {MEET} say=$HOME;*", program="./my program")
    assert job.end() == 0, job.output
    assert job.said("$HOME;*") == [(0,), (1,)]


def test_ranks_split_the_cores_unless_the_user_chose(start):
    alone = start("join launch threads", WORLD_SIZE=1)
    split = start("join launch threads")
    chosen = start("join launch threads", OMP_NUM_THREADS=2, MKL_DYNAMIC="FALSE")
    assert [alone.end(), split.end(), chosen.end()] == [0, 0, 0]
    [(_, cores)] = alone.said("threads")
    assert split.said("threads") == on_all(2, str(max(1, int(cores) // 2)))
    assert chosen.said("threads") == on_all(2, "2")


def listening_addresses(pid):
    sockets = {os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()}
    tables = Path("/proc/net").glob("tcp*")
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]


def test_one_machine_listens_on_loopback_only_and_ignores_strangers(start):
    job = start(f"{MEET} pid await=go sum", GLOO_SOCKET_IFNAME="absent0")
    first, second = (listening_addresses(pid) for _, pid in job.wait_for("pid", 2))
    assert (len(first), len(second)) == (3, 1)
    assert {address.split(":")[0] for address in first + second} == {"0100007F"}
    for address in first:
        socket.create_connection(("127.0.0.1", int(address.split(":")[1], 16))).close()
    Path("go").touch()
    assert job.end() == 0, job.output


def test_ranks_from_outside_launch_nothing_and_rank_0_may_finish_first(start):
    first, second = from_outside(start, f"{MEET} sum 1:await=go share=late say=done")
    first.wait_for("done", 1)
    Path("go").touch()
    assert (first.end(), second.end()) == (0, 0)
    assert (first.said("sum"), second.said("shared")) == ([(0, "3")], [(1, "late0")])


def test_attempts_in_a_launchers_store_stay_apart(start):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        store = torch.distributed.TCPStore(
            "127.0.0.1", port, is_master=True, master_listen_fd=server.detach()
        )
    for attempt in "ab":
        jobs = from_outside(start, f"{MEET} share={attempt}", MASTER_PORT=port, ATTEMPT=attempt)
        assert [job.end() for job in jobs] == [0, 0]
        assert jobs[1].said("shared") == [(1, f"{attempt}0")]
    assert store.num_keys() > 0


@pytest.mark.parametrize("rank", [0, 1])
def test_not_meeting_names_the_place(start, rank):
    port = free_port()
    job = start(MEET, RANK=rank, MASTER_PORT=port, TIMEOUT=2)
    assert job.end() == 1
    assert job.output.count("timed out") == job.output.count(f"127.0.0.1:{port}") == 1


def test_a_port_in_use_and_a_missing_program_are_named(start):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        taken = start(MEET, MASTER_PORT=port)
        missing = start("temporary=2 spawn=absent")
        assert (taken.end(), missing.end()) == (1, 1)
    assert f"cannot listen at port {port}" in taken.output
    assert 'cannot start rank 1 as "absent"' in missing.output


def test_one_process_forks_and_spawns_worlds_in_turn(start):
    forked = "temporary=3 share fork compute group sum finish"
    spawned = f"temporary=2 share spawn={PROGRAM} group sum finish"
    job = start(f"threads compute {forked} {spawned} compute {forked} threads")
    assert job.end() == 0, job.output
    assert job.said("sum") == sorted(on_all(3, "6") * 2 + on_all(2, "3"))
    before, after = job.said("threads")
    assert before == after
    assert not job.said("caught")


def test_a_forked_worker_leaves_its_rank_alone(start):
    job = start(f"{MEET} brief_worker group sum")
    assert job.end() == 0, job.output
    assert job.said("worker") == on_all(2, "7")


KILLED = "ended by signal 9 (Killed)"
VANISHED = "ended abruptly; it was killed or has crashed"
STOP = "join launch stop 1:set=ready 0:get=ready"
# The steps of two ranks, the launcher's status and the one error that is printed.
ENDINGS = {
    "error in training": (f"{MEET} 1:throw=boom train", 1, "rank 1: boom"),
    "error beside a stuck rank": (f"{MEET} worker 1:throw=boom {STUCK}", 1, "rank 1: boom"),
    "error on rank 0": (f"{MEET} 0:throw=boom {STUCK}", 1, "rank 0: boom"),
    "kill in training": (f"{MEET} worker sum 1:signal=9 train", 1, f"rank 1: {KILLED}"),
    "kill in a store's wait": (f"{MEET} 1:signal=9 get=absent", 1, f"rank 1: {KILLED}"),
    "launcher killed": (f"{MEET} worker sum 0:signal=9 {STUCK}", -9, f"rank 0: {VANISHED}"),
    "launcher killed early": (f"1:{STUCK} join launch signal=9", -9, None),
    "error before a rank joins": (f"1:{STUCK} join launch throw=boom", 1, "rank 0: boom"),
    "bad exit before joining": (f"1:exit=3 {MEET}", 1, "rank 1: exited with status 3"),
    "bad exit at the end": ("join launch 1:exit=3", 1, "rank 1: exited with status 3"),
    "bad exit of the launcher": (f"{MEET} 0:exit=3 {STUCK}", 3, "rank 0: exited with status 3"),
    "good exit before joining": (f"1:exit=0 {MEET}", 1, "rank 1 has ended while"),
    "good exit of the launcher": ("join launch 0:exit=0 share", 1, "rank 0 has ended while"),
    "stop by status": (f"{STOP} exit=143", 143, None),
    "stop by signal": (f"{STOP} 0:signal=2 {STUCK}", -2, None),
    "stop that rank 0 survives": (f"{STOP} 1:signal=15", 0, None),
    "stop withdrawn": (f"{STOP} launch 1:signal=15", 1, "rank 1: ended by signal 15"),
}


@pytest.fixture(scope="module")
def slow(start):
    """Jobs that mostly wait for the watchdog, and so run side by side."""
    jobs = {name: start(steps) for name, (steps, _, _) in ENDINGS.items()}
    jobs["outside"] = from_outside(start, f"{MEET} sum 2:signal=9 0:train {STUCK}", size=3)
    jobs["temporary"] = start(
        f"temporary=3 fork 1:signal=9 2:{STUCK} try_group finish temporary=2 fork group sum finish"
    )
    return jobs


@pytest.mark.parametrize("name", ENDINGS)
def test_every_process_ends_and_the_first_error_is_shown_once(slow, name):
    _, status, error = ENDINGS[name]
    job = slow[name]
    assert job.end() == status, job.output
    assert [error in line for line in job.errors()] == ([True] if error else []), job.output


def test_a_kill_ends_ranks_that_were_started_from_outside(slow):
    assert [job.end() for job in slow["outside"]] == [1, 1, -9]
    assert [job.errors() for job in slow["outside"]] == [[f"error: rank 2: {VANISHED}"], [], []]


def test_the_caller_outlives_a_failed_temporary_world(slow):
    job = slow["temporary"]
    assert job.end() == 0, job.output
    assert job.said("caught") == [(0, f"rank 1: {KILLED}")] * 2
    assert job.said("sum") == on_all(2, "3")


def test_a_signal_ends_the_wait_for_other_ranks(start):
    job = start("watch_signals say=ready join", RANK=1, MASTER_PORT=free_port())
    job.wait_for("ready", 1)
    job.process.send_signal(signal.SIGTERM)
    assert job.end() == 1
    assert "stopped by SIGTERM" in job.output


def on_machines(start, machines, steps, **variables):
    # Debian makes a machine's own name resolve to 127.0.1.1.
    hosts = ["127.0.1.1", "192.0.2.1"]
    return [
        start(steps, prefix, NODE_RANK=node, MASTER_ADDR=host, MASTER_PORT=29500, **variables)
        for node, (prefix, host) in enumerate(zip(machines, hosts, strict=True))
    ]


@pytest.mark.parametrize("interface", ["", "wire"])
def test_each_machine_launches_its_own_ranks(start, machines, interface):
    layout = {"WORLD_SIZE": 4, "LOCAL_WORLD_SIZE": 2, "GLOO_SOCKET_IFNAME": interface}
    for node, job in enumerate(on_machines(start, machines, f"{MEET} sum address", **layout)):
        assert job.end() == 0, job.output
        ranks = [2 * node, 2 * node + 1]
        assert job.said("sum") == [(rank, "10") for rank in ranks]
        address = "none" if interface else f"192.0.2.{node + 1}"
        assert job.said("address") == [(rank, address) for rank in ranks]


def test_a_cut_link_ends_in_a_timeout(start, machines):
    jobs = on_machines(start, machines, f"{MEET} sum {STUCK}", LOCAL_WORLD_SIZE=1, TIMEOUT=4)
    for job in jobs:
        wait_until(lambda job=job: job.said("sum") or job.all_ended)
    subprocess.run([*machines[1], "ip", "address", "flush", "dev", "wire"], check=True)
    for job in jobs:
        assert job.end() == 1
        assert "timed out" in job.output.lower()
