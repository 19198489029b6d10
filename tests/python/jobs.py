"""Processes that a test starts, waits for and is sure to end."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

BUILT = Path(__file__).parents[2] / "build/tests/programs"
REGRESSION = {
    "C++": [BUILT / "regression"],
    "Python": [sys.executable, Path(__file__).parents[1] / "programs/regression.py"],
}
either_language = pytest.mark.parametrize("language", REGRESSION)

# Shorter than the programs' own timeouts, so that waiting for those counts as a hang.
PATIENCE = 60


def wait_until(condition, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Job:
    """A process and all that it starts."""

    def __init__(self, command, **variables):
        inherited = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
        self.process = subprocess.Popen(
            command,
            env=inherited | {name: str(value) for name, value in variables.items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        os.set_blocking(self.process.stdout.fileno(), False)
        self.output = ""
        self.all_ended = False

    def read(self):
        while chunk := self.process.stdout.read():
            self.output += chunk.decode()
        # Every descendant holds the pipe, so its end shows that none is left.
        self.all_ended = chunk == b""
        return self.output

    def end(self, patience=PATIENCE):
        try:
            wait_until(lambda: self.read() is not None and self.all_ended, patience)
        except AssertionError:
            pytest.fail(f"still running, after this output:\n{self.output}")
        return self.process.wait()

    def close(self):
        self.read()
        if not self.all_ended:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.process.stdout.close()


def finish(command, status=0, folder=".", patience=PATIENCE, **variables):
    """Runs the command until no process of it is left, and gives the output."""
    with contextlib.closing(Job(["env", "--chdir", folder, *command], **variables)) as job:
        assert job.end(patience) == status, job.output
    return job.output


@contextlib.contextmanager
def two_machines():
    """The command prefixes of two network namespaces, which are joined by one link."""
    if not shutil.which("ip") or subprocess.run(["unshare", "--net", "true"]).returncode:
        pytest.skip("needs iproute2 and the right to make network namespaces")
    hold = ["unshare", "--net", "sh", "-c", "echo ready; exec sleep infinity"]
    with contextlib.closing(Job(hold)) as first, contextlib.closing(Job(hold)) as second:
        wait_until(lambda: "ready" in first.read() and "ready" in second.read())
        prefixes = [["nsenter", "--net", f"--target={job.process.pid}"] for job in (first, second)]
        link = f"ip link add wire type veth peer name wire netns {second.process.pid}"
        subprocess.run([*prefixes[0], *link.split()], check=True)
        for node, prefix in enumerate(prefixes, 1):
            commands = f"address add 192.0.2.{node}/24 dev wire\nlink set wire up\nlink set lo up\n"
            subprocess.run([*prefix, "ip", "-batch", "-"], input=commands, text=True, check=True)
        yield prefixes
