import copy
import dataclasses
import gc
import inspect
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import weakref
from datetime import timedelta
from pathlib import Path
from typing import Literal

import pytest
import torch
import torchmetrics
from torch.utils.data import DataLoader

import nshtrainer as nt
from models import NO_FILES, QUIET, Model, callback, loader, with_hooks
from nshtrainer import configs
from nshtrainer.utilities import MisconfigurationException


def fit(model, train=None, validation=None, **options):
    trainer = nt.Trainer(**{"max_epochs": 1, **NO_FILES, **options})
    trainer.fit(model, loader() if train is None else train, validation)
    return trainer


MISUSES = {
    "no optimizer": {"configure_optimizers": lambda self: None},
    "not a scalar": {"training_step": lambda self, batch: self.net(batch[0])},
    "has no gradient": {"training_step": lambda self, batch: self.loss(batch).detach()},
    'without the key "loss"': {"training_step": lambda self, batch: {"cost": 1}},
    "returned a float": {"training_step": lambda self, batch: 1.0},
    "cannot log .x. in on_fit_start": {"on_fit_start": lambda self: self.log("x", 1)},
    "for a dict, use log_dict": {"training_step": lambda self, batch: self.log("x", {"a": 1})},
    "not one element": {"training_step": lambda self, batch: self.log("x", batch[0])},
    "drop on_step": {"on_train_epoch_end": lambda self: self.log("x", 1, on_step=True)},
    "closure .* never called": {"optimizer_step": lambda self, *args: None},
    "use on_train_epoch_end": {"training_epoch_end": lambda self, outputs: None},
    "takes optimizer_idx": {"training_step": lambda self, batch, batch_idx, optimizer_idx: None},
    "automatic_optimization": {"training_step": lambda self, b: self.manual_backward(self.loss(b))},
    "inside a run": {"on_train_start": lambda self: self.trainer.validate(self, loader())},
}


@pytest.mark.parametrize("message", MISUSES)
def test_misuse_names_the_cause(message):
    with pytest.raises(MisconfigurationException, match=message):
        fit(with_hooks(**MISUSES[message]))


def test_an_empty_loader_and_an_absent_device_are_errors():
    with pytest.raises(MisconfigurationException, match="loader is empty"):
        fit(Model(), loader(2, drop_last=True))
    with pytest.raises(MisconfigurationException, match="this machine has none"):
        nt.Trainer(accelerator="mps")


def test_batch_size_comes_from_the_parts_that_agree():
    def validate(batches, **options):
        step = lambda self, batch: self.log("m", batch["x"].mean(), **options)  # noqa: E731
        return nt.Trainer(**NO_FILES).validate(
            with_hooks(validation_step=step), batches, verbose=False
        )

    batches = [{"id": list("abcd"), "x": torch.zeros(4)}, {"id": ["e"], "x": torch.ones(1)}]
    assert validate(batches) == [{"m": pytest.approx(0.2)}]
    unclear = [{"x": torch.ones(4), "edges": torch.ones(2, 9)}]
    with pytest.raises(MisconfigurationException, match="pass batch_size"):
        validate(unclear)
    assert validate(unclear, batch_size=4) == [{"m": 1}]


def test_loss_weight_makes_accumulation_equal_one_large_batch():
    def step(self, batch):
        return {"loss": self.net[0].weight.sum() * batch.mean(), "loss_weight": len(batch)}

    model = with_hooks(
        training_step=step, configure_optimizers=lambda self: torch.optim.SGD(self.parameters(), 1)
    )
    before = model.net[0].weight.detach().clone()
    fit(model, [torch.tensor([4.0]), torch.zeros(0), torch.zeros(3)], accumulate_grad_batches=4)
    torch.testing.assert_close(model.net[0].weight.detach(), before - 1)


def test_a_value_is_not_recorded_again_at_later_steps():
    def step(self, batch, batch_idx):
        self.log("rare" if batch_idx == 0 else "usual", batch_idx)

    rows = []
    logger = with_hooks(
        nt.loggers.Logger,
        log_metrics=lambda _, metrics, step: rows.append(metrics),
        log_hyperparams=lambda *_: None,
    )
    fit(with_hooks(training_step=step), logger=logger, log_every_n_steps=2)
    assert rows == [{"rare": 0, "usual": 1, "epoch": 0}, {"usual": 3, "epoch": 0}]


def test_a_metric_object_is_reset_once_after_the_epoch_end_hook():
    events = []

    class Total(torchmetrics.SumMetric):
        def reset(self):
            events.append("reset")
            super().reset()

    def step(self, batch):
        self.total.update(1)
        self.log_dict({"a": self.total, "b": self.total})

    model = with_hooks(
        validation_step=step,
        on_validation_epoch_end=lambda self: events.append(float(self.total.compute())),
    )
    model.total = Total()
    trainer = fit(model, validation=loader())
    assert events == [2, "reset", 5, "reset"]
    assert trainer.callback_metrics["a"] == 5


def test_log_contexts_nest_and_work_without_a_logger():
    def step(self, batch, batch_idx):
        with self.log_context("a/", reduce_fx="max"), self.log_context("b/"):
            self.log("largest", batch_idx)
            self.log("total", batch_idx, reduce_fx=torch.sum)
            with self.log_context(disabled=True):
                assert not self.logging_enabled
                self.log("dropped", 1)

    results = nt.Trainer(**NO_FILES).validate(with_hooks(validation_step=step), loader())
    assert results == [{"a/b/largest": 4, "a/b/total": 10}]


def test_a_name_without_its_loaders_index_stays_with_that_loader():
    def step(self, batch, batch_idx, dataloader_idx):
        self.log("ab"[dataloader_idx], 1, add_dataloader_idx=False)

    results = nt.Trainer(**NO_FILES).validate(
        with_hooks(validation_step=step), [loader(), loader()]
    )
    assert results == [{"a": 1}, {"b": 1}]


def test_callbacks_can_log_and_write_metrics():
    def on_train_epoch_end(self, trainer, module):
        self.log("logged", 1)
        trainer.callback_metrics["written"] = torch.tensor(2)

    metrics = fit(
        Model(), callbacks=callback(on_train_epoch_end=on_train_epoch_end)
    ).callback_metrics
    assert (metrics["logged"], pickle.loads(pickle.dumps(metrics))["written"]) == (1, 2)


class Pruned(Exception):
    pass


def prune(*args):
    raise Pruned


def test_gradient_hooks_run_and_their_errors_arrive_unchanged():
    model, seen = Model(), []
    model.net[0].weight.register_hook(lambda grad: seen.append(1))
    fit(model)
    assert len(seen) == 5
    model.net[0].bias.register_hook(prune)
    with pytest.raises(Pruned) as caught:
        fit(model)
    assert caught.traceback[-1].name == "prune"


def test_an_error_keeps_its_traceback_and_the_trainer_can_fit_again():
    model, told = with_hooks(validation_step=prune), []
    trainer = nt.Trainer(
        max_epochs=1,
        callbacks=callback(on_exception=lambda *args: told.append(args[-1])),
        **NO_FILES,
    )
    with pytest.raises(Pruned) as caught:
        trainer.fit(model, loader(), loader())
    assert caught.traceback[-1].name == "prune"
    assert told == [caught.value]
    assert trainer.interrupted and model.training and torch.is_grad_enabled()
    trainer.fit(model, loader())
    assert trainer.global_step == 5


@pytest.mark.parametrize(("presses", "steps"), [(1, 3), (2, 2)])
def test_ctrl_c_finishes_the_update_and_a_second_stops_at_once(presses, steps):
    def on_after_backward(self):
        for _ in range(presses if self.global_step == 2 else 0):
            signal.raise_signal(signal.SIGINT)

    model = with_hooks(on_after_backward=on_after_backward)
    with pytest.raises(KeyboardInterrupt):
        fit(model)
    assert model.global_step == steps
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


def test_each_submodule_gets_its_own_mode_back():
    model = Model()
    model.net[2].eval()
    trainer = fit(model, validation=loader())
    trainer.predict(with_hooks(predict_step=lambda self, batch: 1), loader())
    assert [layer.training for layer in model.net] == [True, True, False, True]
    assert trainer.lightning_module.training


def test_gradients_can_be_turned_on_in_evaluation_without_inference_mode():
    def step(self, batch):
        with torch.enable_grad():
            x = batch[0].requires_grad_()
            self.log("force", torch.autograd.grad(x.sum(), x)[0].mean())

    trainer = nt.Trainer(inference_mode=False, **NO_FILES)
    assert trainer.validate(with_hooks(validation_step=step), loader()) == [{"force": 1}]


def test_detect_anomaly_names_the_operation():
    model = with_hooks(training_step=lambda self, batch: (self.loss(batch) * 0).sqrt())
    with pytest.raises(RuntimeError, match=r"MulBackward0.* nan"):
        fit(model, detect_anomaly=True)
    assert not torch.is_anomaly_enabled()


def test_optimizers_can_be_replaced_during_a_fit():
    def on_train_epoch_start(self):
        self.trainer.optimizers = [torch.optim.SGD(self.parameters(), 0)]

    model = with_hooks(on_train_epoch_start=on_train_epoch_start)
    before = copy.deepcopy(model.state_dict())
    fit(model)
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)


def test_a_compiled_module_trains_like_the_plain_one():
    graphs, weights = [], []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    for wrap in (lambda model: model, lambda model: torch.compile(model, backend=backend)):
        torch.manual_seed(0)
        model = with_hooks(training_step=lambda self, b: (self.log("x", 1.0), self.loss(b))[1])
        assert fit(wrap(model)).callback_metrics["x"] == 1
        weights.append(model.state_dict())
    assert graphs
    torch.testing.assert_close(*weights)


def test_objects_that_derive_from_lightnings_own_bases_are_accepted():
    import lightning

    epochs = []
    foreign = with_hooks(
        lightning.Callback, on_train_epoch_end=lambda _, t, m: epochs.append(t.current_epoch)
    )
    data = with_hooks(lightning.LightningDataModule, train_dataloader=lambda self: loader())
    assert fit(Model(), data, callbacks=[foreign]).global_step == 5
    assert epochs == [0]


class Hparams(nt.Config):
    width: int = 2


@dataclasses.dataclass
class Plain:
    width: int = 2


class Configured(nt.LightningModuleBase[Hparams]):
    hparams_cls = classmethod(lambda cls: Hparams)

    def __init__(self, hparams):
        super().__init__(hparams)
        self.layer = torch.nn.Linear(4, self.hparams.width)

    def training_step(self, batch):
        return self.zero_loss()

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters())
        plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer)
        self.plateau = self.reduce_lr_on_plateau_config(plateau) if self.debug else None
        return optimizer


def test_a_module_keeps_a_copy_of_its_hparams_of_any_subclass():
    class Wider(Hparams):
        depth: int = 3

    given = Wider()
    model = Configured(given)
    given.width = 9
    assert model.hparams == Wider()
    assert Configured({"width": "5"}).hparams.width == 5
    assert (
        type("M", (Configured,), {"hparams_cls": classmethod(lambda _: Plain)})({}).hparams
        == Plain()
    )
    with pytest.raises(TypeError, match="expected a Hparams"):
        Configured(3)


def test_module_helpers():
    model = Configured({})
    assert (model.debug, model.nshtrainer_or_none, model.all_gather_object(1)) == (False, None, [1])
    with pytest.raises(RuntimeError, match="x has 1 of 2"):
        model.ensure_finite(torch.tensor([1, torch.nan]), "x", throw=True)
    fit(model, debug=True, check_val_every_n_epoch=None, val_check_interval=3)
    assert (model.plateau["interval"], model.plateau["frequency"]) == ("step", 3)
    assert repr(model) == "Configured(hparams=Hparams(width=2), device=cpu, debug=True)"
    assert model.double().dtype == torch.float64
    for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert twin.nshtrainer_or_none is None and twin.hparams == model.hparams


def test_keywords_replace_fields_and_live_objects_stay_the_users_own():
    class Mine(nt.TrainerConfig):
        owner: str = "me"

    live = nt.Callback()
    config = Mine(
        precision="64-true",
        max_time=timedelta(hours=1),
        lightning_kwargs={"callbacks": [live], "max_epochs": 7},
    )
    trainer = nt.Trainer(config, precision=32, devices="auto", max_time="00:02:00:00", logger=False)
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


def test_run_timers():
    trainer = nt.Trainer(max_epochs=3, **NO_FILES)
    with pytest.raises(ValueError, match="no entry point"):
        trainer.start_time()
    trainer.fit(Model(), loader(), loader())
    assert trainer.start_time().monotonic < trainer.start_time("validate").monotonic
    assert timedelta(0) < trainer.time_elapsed("validate") < trainer.time_elapsed()


def test_workers_draw_differently_by_worker_and_epoch_and_alike_on_a_rerun():
    class Draws(torch.utils.data.Dataset):
        def __len__(self):
            return 4

        def __getitem__(self, index):
            return torch.rand(4), torch.rand(1)

    def draws():
        model = Model()
        fit(model, DataLoader(Draws(), num_workers=2), seed=0, max_epochs=2)
        return [float(batch[1]) for batch in model.batches]

    first = draws()
    assert len(set(first)) == 8 and draws() == first


def test_persistent_workers_end_with_the_fit():
    before = set(multiprocessing.active_children())
    trainer = fit(Model(), loader(num_workers=1, persistent_workers=True))
    assert trainer.global_step == 5 and set(multiprocessing.active_children()) <= before


def test_200_trainers_leave_nothing_behind():
    def run():
        model = Model()
        interval = nt.callbacks.StepIntervalCallback(lambda *_: model, interval=1)
        nt.Trainer(max_epochs=1, callbacks=[interval], **QUIET).fit(model, loader(4), loader(4))
        return weakref.ref(model)

    def resources():
        gc.collect()
        return (
            len(os.listdir("/proc/self/task")),
            len(os.listdir("/proc/self/fd")),
            threading.active_count(),
        )

    run()
    before = resources()
    models = [run() for _ in range(200)]
    # The system lists a thread for a moment after it has been joined.
    deadline = time.monotonic() + 60
    while any(now > then for now, then in zip(resources(), before, strict=True)):
        assert time.monotonic() < deadline, (resources(), before)
    assert not any(model() for model in models)


def test_the_package_never_imports_lightning():
    script = (
        "import sys, regression; regression.main(['trainer.max_epochs=1']); print(*sys.modules)"
    )
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    output = subprocess.run(
        [sys.executable, "-c", script], env=environment, check=True, capture_output=True
    )
    assert b"lightning" not in output.stdout
