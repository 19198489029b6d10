import importlib.metadata
import os
import platform
import shutil
import sys
from pathlib import Path

import torch

from nshtrainer._environment import EnvironmentConfig, capture_environment


def test_packages_are_those_that_importlib_finds():
    packages = capture_environment().python_packages
    assert set(packages) == {found.name for found in importlib.metadata.distributions()}
    assert packages["torch"].version == torch.__version__.split("+")[0]
    assert packages["pydantic"].requires == importlib.metadata.requires("pydantic")


def test_a_package_with_stray_bytes_does_not_end_the_run(tmp_path, monkeypatch):
    (tmp_path / "old.egg-info").write_bytes(b"Name: old\nVersion: 1.2.3.4\nAuthor: Andr\xe9\n")
    monkeypatch.syspath_prepend(tmp_path)
    package = capture_environment().python_packages["old"]
    assert (package.version, package.path) == ("1.2.3", tmp_path)


def test_the_machine_is_the_one_that_python_sees():
    environment = capture_environment(Path("run"))
    assert environment.cwd == Path.cwd()
    assert environment.checkpoint_dir == Path("run/checkpoint")
    assert environment.python_executable == Path(sys.executable)
    assert environment.linux.release == platform.release()
    assert environment.hardware.cpu_count_logical == os.cpu_count()
    assert environment.hardware.disk_total == shutil.disk_usage("/").total
    assert environment.hardware.cuda.version == torch.version.cuda
    assert environment.hardware.gpu_count == (torch.cuda.device_count() or None)


def test_a_class_without_a_source_file_has_no_paths():
    notebook_class = type("Model", (), {"__module__": "notebook"})
    environment = capture_environment(model=notebook_class(), config=torch.nn.Identity())
    assert environment.model.full_name == "notebook.Model"
    assert environment.model.file_path is None
    assert environment.config.source_file_path.name == "linear.py"
    assert environment.datamodule is None


def test_an_empty_record_is_all_none():
    assert set(EnvironmentConfig.empty().model_dump().values()) == {None}
