"""A real SLURM of one node, on loopback."""

import contextlib
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from jobs import Job, free_port, wait_until

CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldDebug=error
SlurmdDebug=error
PlugStackConfig=/dev/null
MailProg=/bin/true
KillWait=10
NodeName={host} NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=ALL Default=YES
"""


class Slurm:
    """Runs SLURM's commands against the private cluster."""

    def __init__(self, config):
        self.variables = {"SLURM_CONF": str(config)}

    def __call__(self, *command, check=True):
        result = subprocess.run(
            command, env=os.environ | self.variables, capture_output=True, text=True
        )
        assert result.returncode == 0 or not check, result.stderr
        return result.stdout.strip()

    def job(self, job_id):
        """The fields of `scontrol show job`."""
        words = self("scontrol", "show", "job", job_id).split()
        return dict(word.partition("=")[::2] for word in words)

    def wait_for(self, job_id, state):
        wait_until(lambda: self.job(job_id)["JobState"] in (state, "COMPLETED", "FAILED"))
        job = self.job(job_id)
        assert job["JobState"] == state, Path(job["StdOut"]).read_text()

    def node_is_idle(self):
        return self("sinfo", "--noheader", "--format=%T", check=False) == "idle"


@contextlib.contextmanager
def running_slurm(folder):
    if os.geteuid() != 0 or not all(map(shutil.which, ["slurmctld", "slurmd", "sbatch"])):
        pytest.skip("needs root, and the packages slurmctld, slurmd and slurm-client")
    host = socket.gethostname().partition(".")[0]
    config = folder / "slurm.conf"
    config.write_text(CONFIG.format(host=host, ports=[free_port(), free_port()], folder=folder))
    (folder / "state").mkdir()
    slurm = Slurm(config)
    with contextlib.ExitStack() as stack:
        daemons = [
            stack.enter_context(contextlib.closing(Job([name, "-D"], **slurm.variables)))
            for name in ("slurmctld", "slurmd")
        ]

        def failed():
            return [daemon.read() for daemon in daemons if daemon.process.poll() is not None]

        try:
            wait_until(lambda: failed() or slurm.node_is_idle())
        except AssertionError:
            pytest.skip(f"SLURM's node did not come up here: {daemons[1].read()[-500:]}")
        if failed():
            pytest.skip(f"SLURM cannot start here: {failed()[0][-500:]}")
        try:
            yield slurm
        finally:
            # A step's processes have their own session, and would outlive the daemons.
            slurm("scancel", "--partition=all")
            wait_until(slurm.node_is_idle)
