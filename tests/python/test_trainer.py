"""The loop as Python sees it: errors, signals, modes and foreign objects."""

import copy
import signal
from datetime import timedelta
from pathlib import Path

import pytest
import torch
from torch.utils.data import DataLoader

import nshtrainer as nt
from models import NO_FILES, Model, callback, fit, loader, with_hooks
from nshtrainer.utilities import MisconfigurationException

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


def test_an_empty_loader_is_an_error():
    with pytest.raises(MisconfigurationException, match="loader is empty"):
        fit(Model(), loader(2, drop_last=True))


def test_loss_weight_makes_accumulation_equal_one_large_batch():
    def step(self, batch):
        return {"loss": self.net[0].weight.sum() * batch.mean(), "loss_weight": len(batch)}

    model = with_hooks(
        training_step=step, configure_optimizers=lambda self: torch.optim.SGD(self.parameters(), 1)
    )
    before = model.net[0].weight.detach().clone()
    fit(model, [torch.tensor([4.0]), torch.zeros(0), torch.zeros(3)], accumulate_grad_batches=4)
    torch.testing.assert_close(model.net[0].weight.detach(), before - 1)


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


def test_an_error_in_a_gradient_hook_reaches_the_callbacks_and_the_run_is_saved():
    model, told = Model(), []
    model.net[0].bias.register_hook(prune)
    listener = callback(on_exception=lambda *args: told.append((args[-1], args[-1].__traceback__)))
    with pytest.raises(Pruned) as caught:
        nt.Trainer(id="run", callbacks=listener, logger=False).fit(model, loader())
    [(error, traceback)] = told
    assert error is caught.value and traceback.tb_frame.f_code.co_name == "prune"
    assert len(list(Path("nshtrainer_logs/run/checkpoint/on_exception").glob("*.ckpt"))) == 1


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


def test_the_sanity_check_leaves_the_weights_as_they_would_have_been():
    def weights(sanity):
        torch.manual_seed(0)
        model = with_hooks(validation_step=lambda self, batch: torch.rand(3))
        fit(model, loader(shuffle=True), loader(shuffle=True), num_sanity_val_steps=sanity)
        return model.state_dict()

    torch.testing.assert_close(weights(2), weights(0), rtol=0, atol=0)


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
    data = lightning.LightningDataModule.from_datasets(loader().dataset, batch_size=4)
    assert fit(Model(), data).global_step == 5


def test_each_stage_is_timed_while_it_runs_and_across_a_resume():
    def on_validation_epoch_end(self, trainer, module):
        within.append(trainer.time_elapsed("validate"))

    within, watcher = [], callback(on_validation_epoch_end=on_validation_epoch_end)
    trainer = nt.Trainer(max_epochs=3, callbacks=watcher, **NO_FILES)
    with pytest.raises(ValueError, match="no entry point"):
        trainer.start_time()
    trainer.fit(Model(), loader(), loader())
    assert trainer.start_time().monotonic < trainer.start_time("validate").monotonic
    assert timedelta(0) < trainer.time_elapsed("validate") < trainer.time_elapsed()
    assert len(within) == 4 and min(within) > timedelta(0)

    trainer.save_checkpoint("saved.ckpt")
    resumed = nt.Trainer(max_epochs=3, **NO_FILES)
    resumed.fit(Model(), loader(), ckpt_path="saved.ckpt")
    assert resumed.time_elapsed() > resumed.time_elapsed("validate") > timedelta(0)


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
