"""How a config and keywords together make a trainer."""

import inspect
from datetime import timedelta
from pathlib import Path
from typing import Literal

import pytest
import torch

import nshtrainer as nt
from models import NO_FILES, QUIET, Model, loader
from nshtrainer import configs
from nshtrainer.utilities import MisconfigurationException


def test_keywords_replace_fields_and_live_objects_stay_the_users_own():
    class Mine(nt.TrainerConfig):
        owner: str = "me"

    live = nt.Callback()
    config = Mine(
        accelerator="auto",
        devices="all",
        precision="64-true",
        max_time=timedelta(hours=1),
        lightning_kwargs={"callbacks": [live], "max_epochs": 7},
    )
    texts = {"accelerator": "cpu", "devices": "auto", "max_time": "00:02:00:00"}
    trainer = nt.Trainer(config, precision="32-true", logger=False, **texts)
    own = trainer.hparams
    assert (own.accelerator, own.devices, own.max_time) == ("cpu", "auto", timedelta(hours=2))
    assert nt.Trainer(config, precision=32).precision == "32-true"
    assert (trainer.precision, trainer.max_epochs, trainer.hparams.owner) == ("32-true", 7, "me")
    assert live in trainer.callbacks and trainer.loggers == []
    assert config.id is nt.MISSING and trainer.hparams.id != nt.Trainer(config).hparams.id
    assert inspect.signature(nt.Trainer).parameters["check_val_every_n_epoch"].default == 1
    with pytest.raises(ValueError, match="max_epoch"):
        nt.Trainer(max_epoch=1)


def test_config_builders():
    config = (
        nt.TrainerConfig()
        .name_("a", "b")
        .add_tags_("x")
        .meta_({"k": 1}, j=2)
        .project_root_("new/base")
    )
    assert config.with_added_tags("y").tags == ["x", "y"] and config.tags == ["x"]
    fresh = config.reset_run()
    assert (config.full_name, fresh.name, fresh.meta, len(fresh.id)) == (
        "a b",
        [],
        {"k": 1, "j": 2},
        8,
    )
    assert (
        config.directory.resolve_subdirectory("id", "log")
        == Path.cwd() / "new/base/nshtrainer_logs/id/log"
    )
    assert Path("new/base/nshtrainer_logs/.gitignore").read_text() == "*\n"


@pytest.mark.parametrize(
    ("builder", "arguments", "changed"),
    [
        ("id", ["x"], {"id": "x"}),
        ("name", ["a", "b"], {"name": ["a", "b"]}),
        ("project", ["p"], {"project": "p"}),
        ("tags", ["t"], {"tags": ["t"]}),
        ("notes", ["n"], {"notes": ["n"]}),
        ("added_notes", ["n"], {"notes": ["first", "n"]}),
        ("meta", [{"k": 1}], {"meta": {"k": 1}}),
        ("debug", [], {"debug": True}),
        ("fast_dev_run", [2], {"fast_dev_run": 2}),
        ("barebones", [], {"barebones": True}),
        ("ckpt_path", ["last"], {"ckpt_path": "last"}),
        ("project_root", ["base"], {"directory": {"project_root": "base"}}),
    ],
)
def test_a_with_builder_changes_one_field_of_a_copy(builder, arguments, changed):
    fields = {"id": "run", "notes": ["first"]}
    config = nt.TrainerConfig(**fields)
    assert getattr(config, f"with_{builder}")(*arguments) == nt.TrainerConfig(**fields | changed)
    assert config == nt.TrainerConfig(**fields)


def test_a_config_finds_its_loggers_by_kind():
    config = nt.TrainerConfig()
    found = (config.csv_logger.name, config.tensorboard_logger.name, config.wandb_logger)
    assert found == ("csv", "tensorboard", None)


def test_a_users_plugin_config_survives_a_file_and_takes_effect():
    class Wide(nt.trainer.plugin.Precision):
        precision, floating_type = "wide", torch.float64

    @configs.plugin_registry.register
    class WideConfig(configs.PluginConfigBase):
        name: Literal["wide"] = "wide"

        def create_plugin(self, trainer_config):
            return Wide()

    nt.TrainerConfig(plugins=[WideConfig()], max_epochs=1).to_json_file("run.json")
    model = Model()
    nt.Trainer(nt.TrainerConfig.from_json_file("run.json"), **NO_FILES).fit(model, loader())
    assert model.batches[0][0].dtype == model.dtype == torch.float64


def test_the_trainer_finds_its_early_stopping():
    stopping = nt.callbacks.EarlyStopping("loss")
    assert nt.Trainer(callbacks=[stopping], **NO_FILES).early_stopping_callback is stopping


def test_what_describes_a_run_comes_back_from_its_checkpoint():
    described = {"name": ["a"], "project": "p", "tags": ["t"], "notes": ["n"], "meta": {"k": [1]}}
    nt.Trainer(nt.TrainerConfig(id="run", max_steps=1, **described, **QUIET)).fit(Model(), loader())
    saved = nt.Trainer.hparams_from_checkpoint("nshtrainer_logs/run/checkpoint/last.ckpt")
    assert described.items() <= saved.to_dict().items()


@pytest.mark.parametrize(
    ("field", "name"),
    [
        ("lr_monitor", "LearningRateMonitor"),
        ("log_epoch", "LogEpochCallback"),
        ("reduce_lr_on_plateau_sanity_checking", "RLPSanityChecksCallback"),
        ("auto_set_debug_flag", "DebugFlagCallback"),
    ],
)
def test_a_default_callback_goes_when_its_field_is_none(field, name):
    def names(**fields):
        return {type(c).__name__ for c in nt.Trainer(nt.TrainerConfig(**fields)).callbacks}

    assert names() - names(**{field: None}) == {name}


def test_metadata_cannot_be_turned_off():
    with pytest.raises(ValueError, match="save_checkpoint_metadata"):
        nt.TrainerConfig(save_checkpoint_metadata=False)


@pytest.mark.parametrize("devices", ["all", "auto", (0,), [0], 1], ids=str)
def test_each_form_of_devices_finds_the_cpu(devices):
    config = nt.TrainerConfig(accelerator=configs.CPUAcceleratorConfig(), devices=devices)
    trainer = nt.Trainer(config)
    assert (trainer.world_size, trainer.strategy.root_device.type) == (1, "cpu")


@pytest.mark.parametrize(
    ("accelerator", "library"),
    [
        ("gpu", torch.cuda),
        (configs.CUDAAcceleratorConfig(), torch.cuda),
        ("mps", torch.mps),
        (configs.MPSAcceleratorConfig(), torch.mps),
    ],
)
def test_an_absent_device_is_an_error(accelerator, library):
    if library.is_available():
        pytest.skip("this machine has one")
    with pytest.raises(MisconfigurationException, match="this machine has none"):
        nt.Trainer(nt.TrainerConfig(accelerator=accelerator))
