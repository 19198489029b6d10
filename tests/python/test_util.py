import copy
import hashlib
import operator
import os
import pickle
from pathlib import Path
from typing import get_args

import pytest
import torch
from torch.utils.data import DataLoader, IterableDataset, Subset

import nshtrainer as nt
from nshtrainer.data.dataset_transform import transform, transform_with_index
from nshtrainer.util import code_upload, environment, path, slurm, typing_utils
from nshtrainer.util.config.dtype import DTypeConfig, DTypeName


class Stream(IterableDataset):
    def __iter__(self):
        return iter([5, 6])


def test_a_transform_applies_inside_a_loader_that_fetches_batches():
    dataset = transform_with_index(Subset([10, 20, 30], [2, 0]), operator.add)
    assert [batch.tolist() for batch in DataLoader(dataset, batch_size=2)] == [[30, 11]]
    assert isinstance(dataset, Subset) and (len(dataset), dataset.indices) == (2, [2, 0])
    for same in (dataset, pickle.loads(pickle.dumps(dataset)), copy.deepcopy(dataset)):
        assert list(same) == [30, 11]
    assert list(dataset + dataset) == [30, 11, 30, 11]


def test_a_transform_applies_to_a_stream():
    assert list(DataLoader(transform(Stream(), operator.neg), batch_size=None)) == [-5, -6]


@pytest.mark.parametrize(("deepcopy", "left"), [(True, [[1]]), (False, [[]])])
def test_a_transform_can_work_on_a_copy(deepcopy, left):
    items = [[1]]
    assert transform(items, list.pop, deepcopy=deepcopy)[0] == 1
    assert items == left


def test_slurm_node_lists():
    hosts = slurm.parse_slurm_node_list("n[08-10,15],x[1-2]g[0-1]")
    assert " ".join(hosts) == "n08 n09 n10 n15 x1g0 x1g1 x2g0 x2g1"
    with pytest.raises(ValueError, match=r"n\[1-"):
        slurm.parse_slurm_node_list("n[1-")


def test_environment_changes_are_undone_after_an_error(monkeypatch):
    for name in ("SLURM_JOB_ID", "LSB_JOBID", "WANDB_MODE", "KEPT", "CHANGED"):
        monkeypatch.setenv(name, "1")
    before = dict(os.environ)
    with (
        pytest.raises(KeyError),
        environment.remove_slurm_environment_variables(),
        environment.remove_lsf_environment_variables(),
        environment.remove_wandb_environment_variables(),
        environment.set_additional_env_vars({"CHANGED": "2", "ADDED": "3"}),
    ):
        assert not {"SLURM_JOB_ID", "LSB_JOBID", "WANDB_MODE"} & set(os.environ)
        assert [os.environ[name] for name in ("KEPT", "CHANGED", "ADDED")] == ["1", "2", "3"]
        raise KeyError
    assert dict(os.environ) == before


@pytest.mark.parametrize("relative", [True, False])
def test_a_link_to_a_folder_can_be_replaced(tmp_path, relative):
    old, new, link = tmp_path / "old", tmp_path / "new", tmp_path / "links" / "latest"
    for folder in (old, new, link.parent):
        folder.mkdir()
    for target in (old, new):
        assert path.try_symlink_or_copy(target, link, target_is_directory=True, relative=relative)
    assert link.readlink() == (path.get_relative_path(link, new) if relative else new)
    assert path.find_symlinks(new, tmp_path) == [link] and path.find_symlinks(old, tmp_path) == []
    assert not path.try_symlink_or_copy(old, link, remove_existing=False)


@pytest.mark.parametrize("relative", [True, False])
def test_linking_never_destroys_the_target_or_a_folder(tmp_path, caplog, relative):
    file = tmp_path / "folder" / "weights"
    file.parent.mkdir()
    file.write_bytes(b"abc")
    assert not path.try_symlink_or_copy(file, file, relative=relative)
    assert not path.try_symlink_or_copy(tmp_path, file.parent, relative=relative)
    assert "cannot link" in caplog.text
    assert path.compute_file_checksum(file) == hashlib.sha256(b"abc").hexdigest()


def test_a_missing_target_dangles_or_raises(tmp_path):
    link = tmp_path / "link"
    with pytest.raises(FileNotFoundError):
        path.try_symlink_or_copy(tmp_path / "absent", link, throw_on_invalid_target=True)
    assert path.try_symlink_or_copy(tmp_path / "absent", link)
    assert path.path_exists(link, follow_symlinks=False) and not path.path_exists(link)


def test_the_code_folder_must_exist(tmp_path, monkeypatch):
    monkeypatch.setenv("NSHRUNNER_SNAPSHOT_DIR", str(tmp_path / "code"))
    assert code_upload.get_code_dir() is None
    (tmp_path / "code").mkdir()
    assert code_upload.get_code_dir() == tmp_path / "code"


def test_a_mixins_base_is_object():
    assert typing_utils.mixin_base_type(Path) is object


def test_dtypes_by_name_and_by_precision():
    for name in get_args(DTypeName):
        assert isinstance(DTypeConfig(name=name).torch_dtype, torch.dtype)
    for precision, dtype in {
        None: torch.float32,
        "64-true": torch.float64,
        "fp16-mixed": torch.float16,
        "bf16-mixed": torch.bfloat16,
        "16-mixed-auto": torch.bfloat16,
    }.items():
        config = nt.TrainerConfig(precision=precision, accelerator="cpu")
        assert DTypeConfig.from_trainer_config(config).torch_dtype is dtype
    assert nt.Trainer(precision="16-mixed-auto", accelerator="cpu").precision == "bf16-mixed"
