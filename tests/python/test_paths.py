"""Every setting that takes a folder or a file treats `~` and URLs alike."""

from pathlib import Path

import pytest

import nshtrainer as nt
from models import NO_FILES, Model, loader
from nshtrainer import configs
from nshtrainer.utilities.exceptions import MisconfigurationException


def configured(**fields):
    nt.Trainer(nt.TrainerConfig(max_epochs=1, **fields)).fit(Model(), loader())


def keyworded(**keywords):
    trainer = nt.Trainer(max_epochs=1, **keywords)
    trainer.fit(Model(), loader())
    return trainer


USES = {
    "project_root": lambda to: configured(directory={"project_root": to}),
    "log_dir": lambda to: configured(loggers=[configs.CSVLoggerConfig(log_dir=to)]),
    "dirpath": lambda to: configured(callbacks=[configs.LastCheckpointCallbackConfig(dirpath=to)]),
    "profile": lambda to: configured(profiler=configs.SimpleProfilerConfig(dirpath=to)),
    "default_root_dir": lambda to: keyworded(default_root_dir=to),
    "CSVLogger": lambda to: keyworded(logger=nt.loggers.CSVLogger(to)),
    "ModelCheckpoint": lambda to: keyworded(callbacks=[nt.callbacks.ModelCheckpoint(to)]),
    "save_checkpoint": lambda to: keyworded(**NO_FILES).save_checkpoint(f"{to}/a.ckpt"),
}


@pytest.mark.parametrize("use", USES)
def test_a_tilde_is_the_home_folder(use, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    USES[use]("~/runs")
    assert any(path.is_file() for path in (tmp_path / "home/runs").rglob("*"))
    assert not Path("~").exists()


@pytest.mark.parametrize("use", USES)
def test_a_url_is_refused(use):
    with pytest.raises(MisconfigurationException, match='"s3:" URL'):
        USES[use]("s3://bucket/runs")
    assert not Path("s3:").exists()
