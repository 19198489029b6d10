import hashlib
import json
import os
import pickle
from datetime import datetime, timedelta
from pathlib import Path

import pytest
import torch

from nshtrainer._environment import capture_environment
from nshtrainer.checkpoint import (
    AsyncCheckpointIO,
    CheckpointMetadata,
    TorchCheckpointIO,
    link_checkpoint,
    load_checkpoint,
    remove_checkpoint,
    save_checkpoint,
    verify_checkpoint,
)


def metadata(**fields):
    return CheckpointMetadata(
        checkpoint_path="-", checkpoint_filename="-", checkpoint_timestamp=datetime.now(), **fields
    )


@pytest.mark.parametrize("extra", [None, {1, 2}], ids=["plain", "pickled by torch"])
def test_metadata_describes_the_file(extra, tmp_path):
    path = tmp_path / "loss0.5.ckpt"
    given = metadata(
        training_time=timedelta(seconds=1.5),
        metrics={"loss": float("inf")},
        environment=capture_environment(),
    )
    save_checkpoint({"w": torch.ones(3), "extra": extra}, path, given)
    found = CheckpointMetadata.from_ckpt_path(path)
    assert found.unix_time == pytest.approx(path.stat().st_mtime, abs=60)
    assert found == given.model_copy(
        update={
            "unix_time": found.unix_time,
            "checkpoint_path": Path(path.name),
            "checkpoint_filename": path.name,
            "checkpoint_checksum": hashlib.sha256(path.read_bytes()).hexdigest(),
        }
    )
    stored = json.loads((tmp_path / "loss0.5.metadata.json").read_text())
    assert stored["training_time"] == "PT1.5S"
    assert load_checkpoint(path)["extra"] == extra


def test_absent_files_are_not_found(tmp_path):
    for read in (CheckpointMetadata.from_file, CheckpointMetadata.from_ckpt_path, load_checkpoint):
        with pytest.raises(FileNotFoundError):
            read(tmp_path / "absent.ckpt")


def test_links_are_relative_and_go_with_their_metadata(tmp_path):
    save_checkpoint({}, tmp_path / "last" / "a.ckpt", metadata(epoch=3))
    link_checkpoint(tmp_path / "last" / "a.ckpt", tmp_path / "last.ckpt", metadata=True)
    assert os.readlink(tmp_path / "last.ckpt") == "last/a.ckpt"
    assert CheckpointMetadata.from_file(tmp_path / "last.metadata.json").epoch == 3
    remove_checkpoint(None, tmp_path / "last.ckpt", metadata=True)
    assert os.listdir(tmp_path) == ["last"]


def test_an_object_that_cannot_be_pickled_keeps_the_earlier_checkpoint(tmp_path):
    save_checkpoint({"step": 1}, tmp_path / "a.ckpt", metadata())
    with pytest.raises((pickle.PicklingError, AttributeError)):
        save_checkpoint({"step": lambda: 2}, tmp_path / "a.ckpt", metadata())
    assert load_checkpoint(tmp_path / "a.ckpt") == {"step": 1}
    assert sorted(os.listdir(tmp_path)) == ["a.ckpt", "a.metadata.json"]


class Stamping(TorchCheckpointIO):
    def save_checkpoint(self, checkpoint, path, storage_options=None):
        super().save_checkpoint(checkpoint | {"name": path.name}, path, storage_options)


def test_a_users_plugin_gets_the_real_path_and_its_file_gets_a_checksum(tmp_path):
    save_checkpoint({}, tmp_path / "a.ckpt", metadata(), Stamping())
    assert verify_checkpoint(tmp_path / "a.ckpt")
    assert torch.load(tmp_path / "a.ckpt") == {"name": "a.ckpt"}


def test_a_users_plugin_is_not_silently_kept_on_the_training_thread():
    with pytest.raises(ValueError, match="Stamping"):
        AsyncCheckpointIO(Stamping())
