"""Whole programs under real launchers and schedulers, which must all learn the same weights."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from jobs import REGRESSION, Job, finish, free_port, wait_until
from slurm import running_slurm

ROOT = Path(__file__).parents[2]
SETTINGS = ["trainer.seed=0", "trainer.max_epochs=3", "trainer.accumulate_grad_batches=2"]
CPP = [*REGRESSION["C++"], *SETTINGS]
ENDLESS = "trainer.max_epochs=1000000"


def outcome(folder=Path()):
    """What the one run in the folder has learned."""
    (run,) = folder.glob("nshtrainer_logs/[!.]*")
    saved = torch.load(run / "checkpoint/last.ckpt")
    return saved["state_dict"], saved["global_step"]


@pytest.fixture(scope="module")
def self_launched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("self_launched")
    output = finish([*CPP, "trainer.devices=2"], folder=folder)
    # Rank 0 alone prints its progress, and plainly.
    assert output.count("Epoch 2  4/4") == 1 and not set(output) & set("\r\x1b")
    weights, updates = outcome(folder)
    # One process would make four updates an epoch.
    assert updates == 3 * 2
    return weights, updates


@pytest.fixture
def assert_same_run(self_launched):
    return lambda: torch.testing.assert_close(outcome(), self_launched, rtol=0, atol=0)


def signal_at(batch, number):
    return [f"model.signal_at_batch={batch}", f"model.signal={int(number)}"]


def torchrun(*options):
    meeting = ["--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    return [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *meeting, *options]


def test_torchrun_starts_and_restarts_a_cpp_program(assert_same_run):
    # The first attempt stops in its second epoch.
    stop = " ".join(signal_at(5, signal.SIGTERM))
    script = f'[ $TORCHELASTIC_RESTART_COUNT = 1 ] || set -- "$@" {stop}; exec "$@"'
    program = ["sh", "-c", script, "sh", *CPP, "trainer.id=run", "trainer.ckpt_path=last"]
    assert "restoring from" in finish([*torchrun("--no-python", "--max-restarts=1"), *program])
    assert_same_run()


def test_torchrun_starts_a_python_script(self_launched):
    finish([*torchrun(), ROOT / "tests/programs/regression.py", *SETTINGS])
    torch.testing.assert_close(outcome(), self_launched)


@pytest.fixture
def mpirun():
    if not shutil.which("mpirun.openmpi"):
        pytest.skip("needs the package openmpi-bin")
    loopback = ["--mca", "oob_tcp_if_include", "lo"]
    return ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", *loopback, "-n", "2"]


def test_mpirun_starts_a_program(mpirun, assert_same_run):
    finish([*mpirun, *CPP])
    assert_same_run()


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    with running_slurm(tmp_path_factory.mktemp("slurm")) as cluster:
        yield cluster


def test_srun_starts_two_runs_side_by_side(slurm, self_launched):
    folders = [Path("first"), Path("second")]
    with contextlib.ExitStack() as stack:
        jobs = []
        for folder in folders:
            folder.mkdir()
            job = Job(["srun", "-n2", f"--chdir={folder.resolve()}", *CPP], **slurm.variables)
            jobs.append(stack.enter_context(contextlib.closing(job)))
        for job, folder in zip(jobs, folders, strict=True):
            assert job.end() == 0, job.output
            torch.testing.assert_close(outcome(folder), self_launched, rtol=0, atol=0)


def test_tasks_and_devices_that_disagree_are_an_error(slurm):
    command = ["srun", "--ntasks-per-node=3", "-N1", *CPP, "trainer.devices=2"]
    output = finish(command, status=1, **slurm.variables)
    assert "devices is 2, but srun started 3 processes per node" in output
    assert not Path("nshtrainer_logs").exists()


def test_a_batch_script_without_srun_launches_its_own_ranks(slurm, assert_same_run):
    Path("job.sh").write_text('#!/bin/sh\nexec "$@"\n')
    job = slurm("sbatch", "--parsable", "-n3", "job.sh", *CPP, "trainer.devices=2")
    slurm.wait_for(job, "COMPLETED")
    assert_same_run()


def status_of(pid):
    with contextlib.suppress(OSError):
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        return dict(line.split(":\t", 1) for line in lines)
    return {"State": "gone"}


def test_a_signalled_job_is_requeued_and_finishes_its_run(slurm, assert_same_run):
    here = ["--nodes=1", "--ntasks-per-node=2", "--gres=none"]
    # The ranks pause inside an accumulation window, so that the signal cannot miss the run.
    program = [*CPP, *signal_at(4, signal.SIGSTOP)]
    job = slurm("sbatch", "--parsable", *here, ROOT / "examples/ddp.sbatch", *program)

    def paused():
        rows = slurm("scontrol", "listpids", f"{job}.0", check=False).splitlines()[1:]
        pids = {int(row.split()[0]) for row in rows}
        return [pid for pid in pids if status_of(pid)["State"].startswith("T")]

    wait_until(lambda: len(paused()) == 2)
    ranks = paused()
    slurm("scancel", "--signal=USR1", job)
    wait_until(lambda: all(int(status_of(pid)["ShdPnd"], 16) for pid in ranks))
    for pid in ranks:
        os.kill(pid, signal.SIGCONT)

    slurm.wait_for(job, "PENDING")
    # SLURM would hold it for two minutes, and refuses to start it in the second that it ended.
    slurm("scontrol", "update", f"JobId={job}", "StartTime=now+2")
    slurm.wait_for(job, "COMPLETED")
    assert slurm.job(job)["Restarts"] == "1"
    assert "hpc_ckpt_1.ckpt" in Path(f"slurm-{job}.out").read_text()
    assert_same_run()


@pytest.mark.parametrize("exit_script", [False, True])
def test_an_lsf_job_is_requeued_and_finishes_its_run(assert_same_run, exit_script):
    Path("brequeue").write_text('#!/bin/sh\necho "$@" >>requeued\n')
    Path("brequeue").chmod(0o755)
    Path("on exit").mkdir()
    variables = {
        "LSB_JOBID": 77,
        "LSF_BINDIR": Path.cwd(),
        "NSHRUNNER_SESSION_ID": 1,
        "NSHRUNNER_SESSION_DIR": Path.cwd(),
        "NSHRUNNER_SUBMIT_TIMEOUT_SIGNAL": "SIGURG",
        "NSHRUNNER_LSF_EXIT_SCRIPT_DIR": Path("on exit").resolve() if exit_script else "",
    }
    command = [*CPP, "trainer.devices=2", *signal_at(5, signal.SIGURG)]
    assert "requeueing LSF job 77" in finish(command, status=-signal.SIGTERM, **variables)
    assert Path("requeued").exists() != exit_script
    for script in Path("on exit").iterdir():
        subprocess.run([script], check=True)
    finish(command, **variables)
    assert Path("requeued").read_text() == "77\n"
    assert_same_run()


@contextlib.contextmanager
def on_both(machines, *settings):
    with contextlib.ExitStack() as stack:
        meeting = {"MASTER_ADDR": "192.0.2.1", "MASTER_PORT": 29500}
        jobs = (
            Job([*prefix, *CPP, "trainer.num_nodes=2", *settings], NODE_RANK=node, **meeting)
            for node, prefix in enumerate(machines)
        )
        yield [stack.enter_context(contextlib.closing(job)) for job in jobs]


def test_two_machines_train_together(machines, assert_same_run):
    with on_both(machines) as jobs:
        assert [job.end() for job in jobs] == [0, 0], [job.output for job in jobs]
    assert_same_run()


def test_the_number_of_machines_comes_from_srun_unless_that_is_turned_off(
    machines, assert_same_run
):
    def task(node):
        counts = dict.fromkeys(["SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_NODES"], 2)
        place = {"SLURM_PROCID": node, "SLURM_NODEID": node, "SLURM_LOCALID": 0}
        step = {"SLURM_JOB_ID": 1, "SLURM_STEP_ID": 0, "SLURM_STEP_NODELIST": "192.0.2.[1-2]"}
        return counts | place | step

    fixed = [*machines[0], *CPP, "trainer.auto_determine_num_nodes=false"]
    output = finish(fixed, status=1, **task(0))
    assert "num_nodes is 1" in output and "2 nodes" in output
    with contextlib.closing(Job([*machines[1], *CPP], **task(1))) as second:
        finish([*machines[0], *CPP], **task(0))
        assert second.end() == 0, second.output
    assert_same_run()


def test_a_cut_link_ends_training_with_a_timeout(machines):
    strategy = 'trainer.strategy={"name": "ddp", "timeout": 8}'
    with on_both(machines, ENDLESS, strategy) as jobs:
        wait_until(lambda: list(Path().glob("nshtrainer_logs/*/checkpoint/last.ckpt")))
        subprocess.run([*machines[1], "ip", "address", "flush", "dev", "wire"], check=True)
        for job in jobs:
            assert job.end() == 1
            assert "timed out" in job.output.lower(), job.output
