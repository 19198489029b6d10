import json
from argparse import Namespace
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

import pytest
import torch

import nshtrainer as nt
from models import NO_FILES, QUIET, Model, callback, loader, with_hooks
from nshtrainer import configs
from nshtrainer.callbacks import CheckpointBase, ModelCheckpoint
from nshtrainer.checkpoint import CheckpointMetadata, TorchCheckpointIO

FOLDER = Path("nshtrainer_logs/run/checkpoint")


def scored(*scores):
    def on_validation_epoch_end(self):
        self.log("score", scores[self.current_epoch])

    return with_hooks(on_validation_epoch_end=on_validation_epoch_end)


def fit(model, **fields):
    metric = nt.MetricConfig(monitor="score", mode="min")
    live = {"callbacks": fields.pop("live", []), "plugins": fields.pop("plugins", [])}
    config = nt.TrainerConfig(
        **{"id": "run", "max_epochs": 3, "primary_metric": metric, **QUIET, **fields}
    )
    trainer = nt.Trainer(config, **live)
    trainer.fit(model, loader(), loader())
    return trainer


def test_best_is_judged_after_the_modules_hook_and_reproduces_its_score():
    trainer = fit(scored(3, 1, 2))
    assert Path(trainer.checkpoint_callback.best_model_path).name == "epoch1-step10-score1.0.ckpt"
    assert trainer.checkpoint_callback.best_model_score == 1
    saved = CheckpointMetadata.from_ckpt_path(FOLDER / "best_score.ckpt")
    assert trainer.test(dataloaders=loader())[0]["test/loss"] == saved.metrics["val/loss"]
    assert trainer.global_step == 15


def test_the_files_have_the_documented_keys():
    before = datetime.now()
    trainer = fit(scored(1, 1, 1), name=["a", "b"], project="p")
    metadata = json.loads((FOLDER / "last.metadata.json").read_text())
    assert " ".join(key for key in metadata if key not in ("kept_by", "unix_time")) == (
        "checkpoint_path checkpoint_filename checkpoint_checksum run_id name project "
        "checkpoint_timestamp start_timestamp epoch global_step training_time metrics environment "
        "hparams"
    )
    saved = CheckpointMetadata.from_ckpt_path(FOLDER / "last.ckpt")
    assert (saved.run_id, saved.project, saved.hparams["trainer"]["max_epochs"]) == ("run", "p", 3)
    assert before <= saved.start_timestamp <= saved.checkpoint_timestamp <= datetime.now()
    assert timedelta(0) < saved.training_time <= trainer.time_elapsed()
    assert (metadata["name"], metadata["epoch"], metadata["global_step"]) == ("a b", 2, 15)
    assert metadata["environment"]["model"]["name"] == "Custom"
    keys = "epoch global_step state_dict loops callbacks optimizer_states lr_schedulers"
    assert set(keys.split()) <= torch.load(FOLDER / "last.ckpt").keys()


def test_last_holds_what_the_final_hooks_did_to_the_weights():
    model = with_hooks(on_fit_end=lambda self: torch.nn.init.ones_(self.net[0].bias))
    nt.Trainer(id="run", max_steps=7, **QUIET).fit(model, loader())
    torch.testing.assert_close(torch.load(FOLDER / "last.ckpt")["state_dict"], model.state_dict())


@pytest.mark.parametrize(
    "off", [{"enable_checkpointing": False}, {"checkpoint_saving": {"enabled": False}}]
)
def test_either_setting_turns_saving_off(off):
    fit(scored(1, 1, 1), **off)
    assert not list(Path().rglob("*.ckpt"))


@pytest.mark.parametrize(
    "plugins",
    [
        [],
        [configs.TorchCheckpointIOPlugin()],
        [configs.AsyncCheckpointIOPlugin()],
        [configs.AsyncCheckpointIOPlugin(checkpoint_io=configs.TorchCheckpointIOPlugin())],
    ],
)
def test_a_callback_is_told_of_each_file_once_it_is_complete(plugins):
    steps = []

    def on_checkpoint_saved(self, path, metadata, trainer, module):
        assert nt.checkpoint.verify_checkpoint(path) and metadata.exists()
        steps.append((path.parent.name, torch.load(path)["global_step"]))

    fit(scored(1, 2, 3), live=[callback(on_checkpoint_saved=on_checkpoint_saved)], plugins=plugins)
    assert steps == [("best_score", 5), ("last", 5), ("last", 10), ("last", 15)]


def test_a_users_io_plugin_saves_and_removes():
    calls = []

    class Recording(TorchCheckpointIO):
        def remove_checkpoint(self, path):
            calls.append(path.name[:6])
            super().remove_checkpoint(path)

        def teardown(self):
            calls.append("teardown")

    fit(scored(1, 2, 3), plugins=[Recording()])
    assert calls == ["epoch0", "epoch1", "teardown"]


def test_an_io_plugin_from_a_config_gets_weights_only_and_is_torn_down():
    calls = []

    class Recording(TorchCheckpointIO):
        def load_checkpoint(self, path, **options):
            calls.append(options)
            return super().load_checkpoint(path, **options)

        def teardown(self):
            calls.append("teardown")

    class RecordingConfig(configs.PluginConfigBase):
        def create_plugin(self, trainer_config):
            return Recording()

    trainer = fit(scored(1, 2, 3), plugins=[RecordingConfig()])
    trainer.test(dataloaders=loader(), weights_only=False)
    trainer.test(dataloaders=loader())
    assert calls == ["teardown", {"weights_only": False}, "teardown", {}, "teardown"]


def test_a_layer_is_told_the_version_of_its_saved_state():
    seen = []

    class Versioned(Model):
        _version = 2

        def _load_from_state_dict(self, state, prefix, metadata, *rest):
            seen.append(metadata["version"])

    fit(Versioned(), primary_metric=None, max_epochs=1)
    Versioned._version = 3
    Versioned.load_from_checkpoint(FOLDER / "last.ckpt")
    fit(Versioned(), primary_metric=None, max_epochs=1, ckpt_path="last")
    Versioned.load_from_checkpoint({"state_dict": dict(Model().state_dict())})
    assert seen == [2, 2, 3]


def test_a_file_name_that_is_not_utf8_can_be_saved():
    state, loaded = {"file": "caf\udce9"}, []
    keeper = callback(state_dict=lambda _: state, load_state_dict=lambda _, s: loaded.append(s))
    fit(scored(1, 2, 3), live=[keeper]).test(dataloaders=loader())
    assert loaded == [state]


def test_loggers_hear_of_each_checkpoint():
    heard = []

    class Listening(nt.loggers.CSVLogger):
        def after_save_checkpoint(self, saver):
            heard.append((Path(saver.best_model_path).name, saver.save_top_k))

    parts = {"logger": Listening("."), "callbacks": ModelCheckpoint()}
    nt.Trainer(max_epochs=2, **parts, **QUIET).fit(Model(), loader())
    assert heard == [("epoch=0-step=5.ckpt", 1), ("epoch=1-step=10.ckpt", 1)]


@pytest.mark.parametrize("name", ["FILE_EXTENSION", "format_checkpoint_name", "_save_checkpoint"])
def test_a_customisation_that_would_have_no_effect_is_refused(name):
    with pytest.raises(ValueError, match=f"{name} would have no effect"):
        fit(Model(), live=[with_hooks(ModelCheckpoint, **{name: ".pt"})])


def test_a_missing_checkpoint_is_a_file_not_found_error():
    with pytest.raises(FileNotFoundError, match=r"absent\.ckpt"):
        nt.Trainer(**NO_FILES).fit(Model(), loader(), ckpt_path="absent.ckpt")


class Worst(CheckpointBase[configs.BaseCheckpointCallbackConfig]):
    name = staticmethod(lambda: "worst")
    default_filename = staticmethod(lambda: "{score:.0f}")
    topk_sort_key = staticmethod(lambda metadata: metadata.metrics["score"])
    topk_sort_reverse = staticmethod(lambda: True)

    def on_validation_end(self, trainer, module):
        self.save_checkpoints(trainer)


@configs.callback_registry.register
class WorstConfig(configs.BaseCheckpointCallbackConfig):
    name: Literal["worst"] = "worst"

    def create_checkpoint(self, trainer_config, dirpath):
        return Worst(self, dirpath)


def test_a_users_own_kind_of_checkpoint():
    fit(scored(2, 1, 3), callbacks=[WorstConfig(topk=2)])
    assert sorted(path.name for path in FOLDER.glob("worst/*.ckpt")) == ["2.ckpt", "3.ckpt"]
    assert (FOLDER / "worst.ckpt").resolve().name == "3.ckpt"


@pytest.mark.parametrize(
    ("cls", "kind"),
    [
        (configs.BestCheckpointCallbackConfig, "best_score"),
        (configs.LastCheckpointCallbackConfig, "last"),
        (WorstConfig, "worst"),
    ],
)
def test_each_kind_takes_a_folder_a_name_a_count_and_weights_alone_without_links(cls, kind):
    saver = cls(
        dirpath="kept", filename="{step}", topk="all", save_weights_only=True, save_symlink=False
    )
    fit(scored(2, 1, 3), callbacks=[saver])
    assert [path.name for path in Path("kept").iterdir()] == [kind]
    assert {path.stem for path in Path("kept", kind).glob("*.ckpt")} == {"5", "10", "15"}
    assert "optimizer_states" not in torch.load(f"kept/{kind}/5.ckpt")


def test_best_prefers_its_own_metric_and_needs_one_unless_told_otherwise():
    best = configs.BestCheckpointCallbackConfig
    fit(scored(2, 3, 1), callbacks=[best(metric={"monitor": "score", "mode": "max"})])
    assert torch.load(FOLDER / "best_score.ckpt")["global_step"] == 10
    with pytest.raises(ValueError, match="primary_metric"):
        fit(Model(), primary_metric=None, callbacks=[best()])
    fit(Model(), id="other", primary_metric=None, callbacks=[best(throw_on_no_metric=False)])
    assert not list(Path("nshtrainer_logs/other").rglob("best*"))


def test_a_subclass_of_a_built_in_kind_may_build_its_callback_itself():
    class Moved(configs.LastCheckpointCallbackConfig):
        def create_checkpoint(self, trainer_config, dirpath):
            return super().create_checkpoint(trainer_config, dirpath / "moved")

    fit(scored(1, 1, 1), checkpoint_saving={"checkpoint_callbacks": [Moved()]})
    assert list(FOLDER.rglob("last.ckpt")) == [FOLDER / "moved/last.ckpt"]


@pytest.mark.parametrize(
    ("validation", "interval", "expected"),
    [
        (None, None, [5, 7]),
        (loader(), None, [4, 5, 7]),
        (None, timedelta(0), [1, 2, 3, 4, 5, 6, 7]),
        (None, timedelta(days=1), [5, 7]),
    ],
)
def test_last_is_saved_by_validation_epoch_and_clock_and_at_the_end(validation, interval, expected):
    steps = set()
    note = callback(on_checkpoint_saved=lambda _, path, *rest: steps.add(int(path.stem)))
    last = configs.LastCheckpointCallbackConfig(filename="{step}", save_on_time_interval=interval)
    config = nt.TrainerConfig(max_steps=7, val_check_interval=4, callbacks=[last], **QUIET)
    nt.Trainer(config, callbacks=note).fit(Model(), loader(), validation)
    assert sorted(steps) == expected


@pytest.mark.parametrize(("source", "batches"), [("last", 5), ("none", 20)])
def test_the_source_none_loads_nothing(source, batches):
    fit(scored(1, 1, 1))
    model = scored(1, 1, 1, 1)
    fit(model, max_epochs=4, ckpt_path=source)
    assert len(model.batches) == batches


def test_a_failed_save_harms_neither_the_run_that_was_resumed_nor_the_save_before_it():
    class Filling(TorchCheckpointIO):
        def save_checkpoint(self, checkpoint, path, storage_options=None):
            if checkpoint["global_step"] > 20:
                raise OSError("the disk is full")
            super().save_checkpoint(checkpoint, path, storage_options)

    def first_run():
        return {path: path.read_bytes() for path in FOLDER.rglob("*") if path.is_file()}

    model = scored(5, 4, 3, 2, 1)
    fit(model)
    before = first_run()
    with pytest.raises(OSError, match="the disk is full"):
        fit(model, id="next", max_epochs=5, ckpt_path=FOLDER / "last.ckpt", plugins=[Filling()])
    assert first_run() == before
    for link in ("best_score.ckpt", "last.ckpt"):
        assert torch.load(f"nshtrainer_logs/next/checkpoint/{link}")["global_step"] == 20


class Hparams(nt.Config):
    width: int = 2
    source: Path = Path("data")


class Configured(nt.LightningModuleBase[Hparams]):
    hparams_cls = classmethod(lambda cls: Hparams)

    def __init__(self, hparams):
        super().__init__(hparams)
        self.layer = torch.nn.Linear(4, self.hparams.width)

    def training_step(self, batch):
        return self.layer(batch[0]).sum()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


class Data(nt.LightningDataModuleBase[nt.Config]):
    hparams_cls = classmethod(lambda cls: nt.Config)
    passes = 0

    def train_dataloader(self):
        self.passes += 1
        return loader()

    def state_dict(self):
        return {"passes": self.passes}

    def load_state_dict(self, state):
        self.passes = state["passes"]


def test_from_checkpoint_on_the_module_the_datamodule_and_the_trainer():
    model = Configured(Hparams(width=3))
    trainer = nt.Trainer(
        nt.TrainerConfig(id="run", max_epochs=1, max_time=timedelta(days=2), **QUIET)
    )
    trainer.fit(model, Data({}))
    path = FOLDER / "last.ckpt"
    for loaded in (
        Configured.from_checkpoint(path, strict=True),
        Configured.load_from_checkpoint(path),
    ):
        assert loaded.hparams == model.hparams
        torch.testing.assert_close(loaded.state_dict(), model.state_dict())
    assert Data.from_checkpoint(path).passes == 1
    assert nt.Trainer.from_checkpoint(path, strict=True).hparams == trainer.hparams
    with pytest.raises(RuntimeError, match="size mismatch for layer"):
        Configured.from_checkpoint(path, update_hparams_dict=lambda saved: saved | {"width": 5})


class Opaque:
    pass


class Saved(Model):
    def __init__(self, extra, rate=0.1, secret=None, **more):
        super().__init__()
        self.save_hyperparameters(ignore="secret")


def test_save_hyperparameters_round_trips():
    extra = Namespace(folder=Path("x"))
    nt.Trainer(id="run", max_epochs=1, **QUIET).fit(Saved(extra, secret=1, depth=2), loader())
    loaded = Saved.load_from_checkpoint(FOLDER / "last.ckpt", rate=0.5)
    assert loaded.hparams == {"extra": extra, "rate": 0.5, "depth": 2}


def test_an_unsafe_hyperparameter_does_not_prevent_resuming():
    for epochs in (1, 2):
        model = Saved(Opaque())
        nt.Trainer(id="run", max_epochs=epochs, **QUIET).fit(model, loader(), ckpt_path="last")
    assert len(model.batches) == 5
    loaded = Saved.load_from_checkpoint(FOLDER / "last.ckpt", weights_only=False)
    assert isinstance(loaded.hparams.extra, Opaque)


def test_model_checkpoint_needs_its_metric_and_keeps_its_files_over_a_restart():
    with pytest.raises(ValueError, match='"absent", which has not been logged'):
        nt.Trainer(max_epochs=1, callbacks=ModelCheckpoint(monitor="absent"), **QUIET).fit(
            Model(), loader()
        )
    for epochs in (2, 4):
        saver = ModelCheckpoint("kept", "{epoch}", "score", save_top_k=2, save_last=True)
        trainer = nt.Trainer(max_epochs=epochs, callbacks=saver, **QUIET)
        trainer.fit(scored(1, 4, 2, 3), loader(), loader(), ckpt_path="last")
    assert sorted(p.name for p in Path("kept").glob("*.ckpt")) == [
        "epoch=0.ckpt",
        "epoch=2.ckpt",
        "last.ckpt",
    ]


def test_a_second_run_in_a_folder_leaves_the_first_runs_last_checkpoint():
    for epochs, source in ((1, None), (2, None), (3, "last")):
        saver = ModelCheckpoint("kept", monitor="step", mode="max", save_last=True)
        trainer = nt.Trainer(max_epochs=epochs, callbacks=saver, **QUIET)
        trainer.fit(Model(), loader(), ckpt_path=source)
    steps = {path.name: torch.load(path)["global_step"] for path in Path("kept").glob("last*.ckpt")}
    assert steps == {"last.ckpt": 5, "last-v1.ckpt": 15}
    assert saver.best_model_score == 15
    with pytest.raises(AttributeError, match="fixed"):
        saver.save_top_k = 2


@pytest.mark.parametrize("schedule", [{}, {"every_n_train_steps": 5, "save_weights_only": True}])
def test_two_callbacks_in_a_folder_never_take_the_same_name(schedule):
    best = ModelCheckpoint("kept", monitor="score", save_last=True)
    latest = ModelCheckpoint("kept", save_last=True, **schedule)
    trainer = nt.Trainer(max_epochs=3, callbacks=[best, latest], **QUIET)
    trainer.fit(scored(3, 1, 2), loader(), loader())
    assert torch.load(best.best_model_path)["global_step"] == 10
    assert torch.load(latest.best_model_path)["global_step"] == 15
    assert best.last_model_path != latest.last_model_path
    assert len(list(Path("kept").glob("*.ckpt"))) == 4


def test_saving_by_step_waits_for_the_first_validation():
    saver = ModelCheckpoint(monitor="val/loss", every_n_train_steps=4)
    trainer = nt.Trainer(max_epochs=4, check_val_every_n_epoch=3, callbacks=saver, **QUIET)
    trainer.fit(Model(), loader(), loader())
    assert saver.best_model_path.endswith("step=16.ckpt")


def test_evaluating_a_checkpoint_does_not_use_up_the_next_fit():
    fit(scored(1, 1, 1))
    model, trainer = Model(), nt.Trainer(max_epochs=1, **NO_FILES)
    trainer.validate(model, loader(), ckpt_path=FOLDER / "last.ckpt")
    trainer.fit(model, loader())
    assert len(model.batches) == trainer.global_step == 5


def test_saving_needs_a_model():
    with pytest.raises(AttributeError, match="no model"):
        nt.Trainer(**NO_FILES).save_checkpoint("x.ckpt")


def test_objects_that_only_python_knows_do_not_keep_a_save_on_the_training_thread(monkeypatch):
    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), 0.1)
        return [optimizer], [torch.optim.lr_scheduler.MultiStepLR(optimizer, [1, 1, 4])]

    def on_save_checkpoint(self, checkpoint):
        checkpoint["others"] = [torch.Size([2]), torch.float16, Counter("aab")]

    monkeypatch.delattr(torch, "save")
    hooks = {"configure_optimizers": configure_optimizers, "on_save_checkpoint": on_save_checkpoint}
    for epochs in (1, 2):
        trainer = nt.Trainer(id="run", max_epochs=epochs, **QUIET)
        trainer.fit(with_hooks(**hooks), loader(), ckpt_path="last")
    saved = torch.load(FOLDER / "last.ckpt")
    assert repr(saved["lr_schedulers"][0]["milestones"]) == repr(Counter([1, 1, 4]))
    assert repr(saved["others"]) == repr([torch.Size([2]), torch.float16, Counter("aab")])


def test_an_object_that_holds_a_tensor_still_shares_it_with_the_weights():
    def on_save_checkpoint(self, checkpoint):
        checkpoint["held"] = Namespace(bias=self.net[0].bias.detach())

    model = with_hooks(on_save_checkpoint=on_save_checkpoint)
    nt.Trainer(id="run", max_epochs=1, **QUIET).fit(model, loader())
    saved = nt.checkpoint.load_checkpoint(FOLDER / "last.ckpt")
    assert saved["held"].bias.data_ptr() == saved["state_dict"]["net.0.bias"].data_ptr()


def test_the_metadata_describes_the_latest_entry_points_environment():
    trainer = fit(scored(1, 1, 1))
    trainer.validate(Model(), loader())
    trainer.save_checkpoint("saved.ckpt")
    environment = CheckpointMetadata.from_ckpt_path("saved.ckpt").environment
    assert environment == trainer.hparams.environment
    assert environment.model.name == "Model" and "torch" in environment.python_packages
