"""Whole programs on two ranks, of which one fails, dies or is signalled."""

import contextlib
import os
import signal
from pathlib import Path

import pytest
import torch

import regression
from jobs import REGRESSION, Job, either_language
from nshtrainer.checkpoint import verify_checkpoint

SETTINGS = ["trainer.seed=0", "trainer.devices=2", "trainer.accumulate_grad_batches=4"]


def run(language, *settings, **variables):
    """The status and the output, once no process is left."""
    command = [*REGRESSION[language], *SETTINGS, "trainer.max_epochs=3", *settings]
    with contextlib.closing(Job(command, **variables)) as job:
        return job.end(), job.output


def sends(number, rank):
    """In the second batch of the second window."""
    return [f"model.signal={int(number)}", f"model.signal_rank={rank}", "model.signal_at_batch=5"]


def saved(folder, name="checkpoint/last.ckpt"):
    assert verify_checkpoint(folder / name)
    checkpoint = torch.load(folder / name)
    return checkpoint["global_step"], checkpoint["state_dict"]


def run_folder():
    (folder,) = (path for path in Path("nshtrainer_logs").iterdir() if (path / "log").is_dir())
    return folder


@either_language
@pytest.mark.parametrize(
    ("number", "report"), [(0, "a bad batch"), (signal.SIGKILL, "signal 9")], ids=["error", "kill"]
)
def test_a_rank_that_fails_ends_all_and_is_named(language, number, report):
    status, output = run(language, *sends(number, rank=1))
    assert status > 0
    assert any("rank 1" in line and report in line for line in output.splitlines()), output
    assert saved(run_folder())[0] == 1


def test_no_rank_outlives_the_launcher():
    status, output = run("C++", *sends(signal.SIGKILL, rank=0))
    assert status == -signal.SIGKILL
    assert "rank 0" in output


def test_sigterm_on_one_rank_stops_all_at_one_update():
    status, output = run("C++", "trainer.id=broken", *sends(signal.SIGTERM, rank=1))
    assert status == -signal.SIGTERM, output
    assert saved(run_folder())[0] == 2
    assert run("C++", "trainer.id=broken", "trainer.ckpt_path=last")[0] == 0
    assert run("C++", "trainer.id=whole")[0] == 0
    broken, whole = (saved(Path("nshtrainer_logs", name)) for name in ("broken", "whole"))
    torch.testing.assert_close(broken, whole, rtol=0, atol=0)


@pytest.fixture
def slurm_job():
    """The variables of a job whose `scontrol` notes its arguments in `calls`."""
    Path("scontrol").write_text('#!/bin/sh\necho "$@" >>calls\n')
    Path("scontrol").chmod(0o755)
    path = f"{Path.cwd()}:{os.environ['PATH']}"
    return {"SLURM_JOB_ID": 12, "SLURM_JOB_NAME": "job", "PATH": path}


@either_language
def test_the_requeue_signal_on_one_rank_saves_and_requeues_once(language, slurm_job):
    status, output = run(language, *sends(signal.SIGUSR1, rank=1), **slurm_job)
    assert status == (143 if language == "Python" else -signal.SIGTERM), output
    assert saved(run_folder(), "hpc_ckpt_1.ckpt")[0] == 2

    status, output = run(
        language, *sends(signal.SIGUSR1, rank=1), **slurm_job, SLURM_RESTART_COUNT=1
    )
    assert status == 0, output
    assert Path("calls").read_text() == "requeue 12\n"
    requeued = saved(run_folder())
    assert run("C++", "trainer.id=whole")[0] == 0
    # The languages' optimizers round differently.
    exact = {"rtol": 0, "atol": 0} if language == "C++" else {}
    torch.testing.assert_close(requeued, saved(Path("nshtrainer_logs/whole")), **exact)


def test_a_job_that_is_restarted_after_an_error_resumes_its_run():
    job = {"SLURM_JOB_ID": 12, "SLURM_JOB_NAME": "job"}
    assert run("C++", *sends(0, rank=1), **job)[0] > 0
    _, output = run("C++", *sends(0, rank=1), **job, SLURM_RESTART_COUNT=1)
    assert f"restoring from {run_folder().resolve()}" in output


def test_a_requeued_job_goes_on_from_its_own_checkpoint_and_not_the_configs(slurm_job):
    regression.main(["trainer.id=first", "trainer.max_steps=1"])
    start = Path("nshtrainer_logs/first/checkpoint/last.ckpt")
    plugin = 'trainer.plugins=[{"name": "slurm_environment", "requeue_signal": "SIGUSR2"}]'
    settings = [f"trainer.ckpt_path={start}", plugin, *sends(signal.SIGUSR2, rank=1)]
    assert run("C++", *settings, **slurm_job)[0] == -signal.SIGTERM
    # From the config's checkpoint it would come to the signal again.
    status, output = run("C++", *settings, **slurm_job, SLURM_RESTART_COUNT=1)
    assert status == 0 and "hpc_ckpt_1.ckpt" in output, output
