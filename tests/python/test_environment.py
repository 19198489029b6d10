import importlib.metadata
import os
import platform
import pwd
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch

import nshtrainer as nt
from models import NO_FILES, Model, loader, with_hooks
from nshtrainer._environment import EnvironmentConfig, capture_environment

MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def test_packages_are_those_that_importlib_finds():
    packages = capture_environment().python_packages
    assert set(packages) == {found.name for found in importlib.metadata.distributions()}
    assert packages["torch"].version == torch.__version__.split("+")[0]
    assert packages["pydantic"].requires == importlib.metadata.requires("pydantic")


def test_a_package_is_described_by_its_metadata(tmp_path, monkeypatch):
    fields = {"name": "own", "version": "1.2.3", "summary": "Is.", "author": "A", "license": "MIT"}
    text = "".join(f"{key.title()}: {value}\n" for key, value in fields.items())
    (tmp_path / "own.egg-info").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    assert fields.items() <= capture_environment().python_packages["own"].to_dict().items()


def test_a_package_with_stray_bytes_does_not_end_the_run(tmp_path, monkeypatch):
    (tmp_path / "old.egg-info").write_bytes(b"Name: old\nVersion: 1.2.3.4\nAuthor: Andr\xe9\n")
    monkeypatch.syspath_prepend(tmp_path)
    package = capture_environment().python_packages["old"]
    assert (package.version, package.path) == ("1.2.3", tmp_path)


def test_a_requirements_url_is_left_out_with_any_token_in_it(tmp_path, monkeypatch):
    (tmp_path / "private.egg-info").write_text(
        "Name: private\n"
        "Requires-Dist: a@ git+https://me:secret@example.org/a@v1\n"
        "Requires-Dist: b[c] @ https://example.org/b.whl?key=;secret ; extra == 'd'\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert capture_environment().python_packages["private"].requires == ["a", "b[c] ; extra == 'd'"]


def test_the_process_is_this_one(monkeypatch):
    monkeypatch.setenv("PL_GLOBAL_SEED", "7")
    monkeypatch.setenv("PL_SEED_WORKERS", "1")
    monkeypatch.setenv("NSHRUNNER_SNAPSHOT_DIR", "code")
    monkeypatch.setenv("NSHRUNNER_SNAPSHOT_MODULES", "a,b")
    found = capture_environment(Path("run"))
    assert (found.cwd, found.seed, found.seed_workers) == (Path.cwd(), 7, True)
    assert found.snapshot.to_dict() == {"snapshot_dir": Path("code"), "modules": ["a", "b"]}
    assert (found.python_executable, found.python_version) == (Path(sys.executable), sys.version)
    assert found.python_path == [Path(entry) for entry in sys.path]
    folders = [found.base_dir, found.log_dir, found.checkpoint_dir, found.stdio_dir]
    assert folders == [Path("run", name) for name in ("", "log", "checkpoint", "stdio")]


def test_the_system_is_the_one_that_python_sees():
    linux = capture_environment().linux
    names = (linux.system, linux.hostname, linux.release, linux.version, linux.machine)
    assert names == tuple(os.uname()) and len(linux.load_avg) == 3
    assert linux.user == (os.environ.get("USER") or pwd.getpwuid(os.getuid()).pw_name)
    assert (linux.cpu_count, linux.memory) == (os.cpu_count(), MEMORY)
    assert linux.processor is None or linux.processor in Path("/proc/cpuinfo").read_text()
    uptime = time.clock_gettime(time.CLOCK_BOOTTIME)
    assert linux.uptime.total_seconds() == pytest.approx(uptime, abs=60)
    assert linux.boot_time + uptime == pytest.approx(time.time(), abs=60)


def test_the_hardware_is_what_python_sees():
    hardware, disk = capture_environment().hardware, shutil.disk_usage("/")
    assert 0 < hardware.cpu_count_physical <= hardware.cpu_count_logical == os.cpu_count()
    assert 0 < hardware.ram_available <= hardware.ram_total == MEMORY
    assert hardware.disk_total == disk.total
    used_and_free = pytest.approx((disk.used, disk.free), abs=disk.total / 20)
    assert (hardware.disk_used, hardware.disk_free) == used_and_free
    for bound in ("min", "current", "max"):  # A virtual machine may not tell.
        megahertz = getattr(hardware, f"cpu_frequency_{bound}")
        assert megahertz is None or 100 <= megahertz < 10_000
    assert hardware.cuda.is_available == torch.cuda.is_available()
    assert hardware.cuda.version == torch.version.cuda
    assert hardware.gpu_count == (torch.cuda.device_count() or None)


def test_a_detached_head_loses_only_its_branch():
    def git(command):
        variables = os.environ | {"GIT_COMMITTER_DATE": "2026-01-02T03:04:05+02:00"}
        author = ["-c", "user.name=Ada", "-c", "user.email=ada@example.org"]
        return subprocess.check_output(["git", *author, *command.split()], env=variables, text=True)

    git("init -q --initial-branch=trunk")
    git("remote add origin https://example.org/a.git")
    git("commit -q --allow-empty --no-gpg-sign -m First")
    expected = {
        "is_git_repo": True,
        "commit_hash": git("rev-parse HEAD").strip(),
        "commit_message": "First",
        "author": "Ada <ada@example.org>",
        "commit_date": "2026-01-02T03:04:05+02:00",
        "remote_url": "https://example.org/a.git",
    }
    assert capture_environment().git.to_dict().items() >= (expected | {"branch": "trunk"}).items()
    git("checkout -q --detach")
    assert capture_environment().git.to_dict().items() >= (expected | {"branch": None}).items()


def test_a_task_of_a_slurm_array_is_described(monkeypatch):
    variables = {"JOB_ID": 12, "ARRAY_JOB_ID": 10, "ARRAY_TASK_ID": 2, "JOB_NODELIST": "n[1-3]"}
    variables |= {"NTASKS": 6, "JOB_NUM_NODES": 3, "NODEID": 2, "PROCID": 5, "LOCALID": 1}
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    assert capture_environment().slurm.to_dict() == {
        "hostname": platform.node(),
        "hostnames": ["n1", "n2", "n3"],
        "job_id": "10_2",
        "raw_job_id": "12",
        "array_job_id": "10",
        "array_task_id": "2",
        "num_tasks": 6,
        "num_nodes": 3,
        "node": 2,
        "global_rank": 5,
        "local_rank": 1,
    }


def test_a_task_of_an_lsf_job_is_described(monkeypatch):
    hosts = ["a", "a", platform.node(), platform.node()]
    variables = {"JOBID": 12, "JOBINDEX": 7, "HOSTS": " ".join(hosts), "DJOB_NUMPROC": 4, "RANK": 1}
    for name, value in variables.items():
        monkeypatch.setenv(f"LSB_{name}", str(value))
    monkeypatch.setenv("PMI_RANK", "3")
    assert capture_environment().lsf.to_dict() == {
        "hostname": platform.node(),
        "hostnames": hosts,
        "job_id": "12",
        "array_job_id": "7",
        "array_task_id": "7",
        "num_tasks": 4,
        "num_nodes": 2,
        "node": 1,
        "global_rank": 3,
        "local_rank": 1,
    }


def test_an_entry_point_describes_the_classes_of_its_config_model_and_data():
    data = with_hooks(nt.LightningDataModule, val_dataloader=lambda self: loader())
    trainer = nt.Trainer(**NO_FILES)
    trainer.validate(Model(), datamodule=data, verbose=False)
    found = trainer.hparams.environment
    assert (found.config.name, found.datamodule.name) == ("TrainerConfig", "Custom")
    assert found.model.to_dict() == {
        "name": "Model",
        "module": "models",
        "full_name": "models.Model",
        "file_path": Path(__file__).with_name("models.py"),
        "source_file_path": Path(__file__).with_name("models.py"),
    }


def test_a_class_without_a_source_file_has_no_paths():
    notebook_class = type("Model", (), {"__module__": "notebook"})
    environment = capture_environment(model=notebook_class(), config=torch.nn.Identity())
    assert environment.model.full_name == "notebook.Model"
    assert environment.model.file_path is None
    assert environment.config.source_file_path.name == "linear.py"
    assert environment.datamodule is None


def test_an_empty_record_is_all_none():
    assert set(EnvironmentConfig.empty().model_dump().values()) == {None}
