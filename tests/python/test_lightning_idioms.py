"""Things that scripts written for Lightning do, beyond the plain fit."""

import dataclasses
import types
from pathlib import Path

import pytest
import torch
from torch.utils.data import DataLoader, DistributedSampler

import nshtrainer as nt
from models import NO_FILES, QUIET, Model, callback, dataset, loader, with_hooks
from nshtrainer.utilities import MisconfigurationException


def trainer(**keywords):
    return nt.Trainer(**{**NO_FILES, "max_epochs": 1, **keywords})


def test_a_plateau_scheduler_stepped_by_hand_needs_no_monitor():
    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), 1.0)
        return [optimizer], [torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, patience=0)]

    model = with_hooks(
        automatic_optimization=False,
        configure_optimizers=configure_optimizers,
        on_train_epoch_end=lambda self: self.lr_schedulers().step(1.0),
    )
    trainer(max_epochs=2).fit(model, loader())
    assert model.optimizers().param_groups[0]["lr"] == pytest.approx(0.1)


def test_a_manual_step_returns_the_loss_of_its_closure():
    def training_step(self, batch, batch_idx):
        optimizer, loss = self.optimizers(), self.loss(batch)
        assert optimizer.step(closure=lambda: self.manual_backward(loss) or loss) is loss
        assert optimizer.step() is None
        assert optimizer == self.optimizers()
        assert optimizer in {self.trainer.optimizers[0]}

    model = with_hooks(automatic_optimization=False, training_step=training_step)
    trainer().fit(model, loader())
    assert model.global_step == 10


class WithArguments(Model):
    def __init__(self, activation=None, width=1):
        super().__init__()
        self.save_hyperparameters()


def test_a_hyperparameter_that_cannot_be_pickled_does_not_lose_the_checkpoint():
    run = nt.Trainer(max_epochs=1, logger=False, **QUIET)
    with pytest.warns(UserWarning, match="leave out the hyperparameter 'activation'"):
        run.fit(WithArguments(lambda x: x, width=3), loader())
    saved = torch.load(run.checkpoint_callback.best_model_path)
    assert saved["hyper_parameters"] == {"width": 3}


class Scaling(nt.LightningDataModule):
    def train_dataloader(self):
        return loader()

    def val_dataloader(self):
        return loader()

    def test_dataloader(self):
        return loader(8)

    def on_after_batch_transfer(self, batch, dataloader_idx):
        return [batch[0] * 3, batch[1]]


def test_an_earlier_data_module_still_transforms_the_batches_of_given_loaders():
    run, model, data = trainer(), Model(), Scaling()
    run.fit(model, data)
    by_datamodule = run.test(model, data, verbose=False)
    assert run.test(model, loader(8), verbose=False) == by_datamodule
    assert run.datamodule is data


def test_an_earlier_data_module_supplies_only_loaders_that_nothing_else_does():
    run = trainer()
    run.fit(Model(), Scaling())
    run.test(Model(), verbose=False)
    assert run.num_test_batches == [2]
    run.test(with_hooks(test_dataloader=lambda self: loader(12)), verbose=False)
    assert run.num_test_batches == [3]
    run.max_epochs = 2
    run.fit(Model(), loader())
    assert "val/loss" not in run.callback_metrics


def test_the_checkpoint_callback_of_a_module_replaces_the_default():
    own = nt.callbacks.ModelCheckpoint("kept", monitor="val/loss")
    run = nt.Trainer(max_epochs=2, logger=False, **QUIET)
    run.fit(with_hooks(configure_callbacks=lambda self: own), loader(), loader())
    assert run.checkpoint_callbacks == [own]
    assert Path(run.checkpoint_callback.best_model_path).parent.name == "kept"


def test_predict_returns_the_outputs_of_transformers():
    from transformers.utils import ModelOutput

    @dataclasses.dataclass
    class Output(ModelOutput):
        logits: torch.Tensor = None

    model = with_hooks(predict_step=lambda self, batch: Output(logits=batch[0]))
    first, *_ = trainer().predict(model, loader())
    assert torch.equal(first.logits, dataset().tensors[0][:4])


def with_two_loaders():
    def training_step(self, batch, batch_idx):
        self.batches.append(batch["a"][0].tolist())
        return self.loss(batch["a"])

    return with_hooks(training_step=training_step)


def test_each_of_several_training_loaders_is_told_the_epoch():
    sampler = DistributedSampler(dataset(), num_replicas=1, rank=0)
    model = with_two_loaders()
    loaders = {"a": DataLoader(dataset(), 4, sampler=sampler), "b": loader()}
    trainer(max_epochs=2).fit(model, loaders)
    assert model.batches[:5] != model.batches[5:]


@pytest.mark.parametrize("stop", [5, 7])
def test_the_own_generators_of_several_training_loaders_resume(stop):
    def fit(steps, ckpt_path=None):
        shuffled = loader(shuffle=True, generator=torch.Generator().manual_seed(0))
        run, model = trainer(max_epochs=3, max_steps=steps), with_two_loaders()
        run.fit(model, {"a": shuffled, "b": loader()}, ckpt_path=ckpt_path)
        run.save_checkpoint("saved.ckpt")
        return model.batches

    assert fit(15) == fit(stop) + fit(15, "saved.ckpt")


@pytest.mark.parametrize("name", ["check_val_every_n_epoch", "accumulate_grad_batches"])
def test_a_hook_cannot_set_an_interval_to_zero(name):
    zeroing = callback(on_train_epoch_start=lambda self, run, module: setattr(run, name, 0))
    with pytest.raises(MisconfigurationException, match=f"{name} must be 1 or more"):
        trainer(callbacks=[zeroing]).fit(Model(), loader(), loader())


def test_optimizers_given_to_the_strategy_are_refused():
    with pytest.raises(AttributeError, match=r"assign trainer\.optimizers"):
        trainer().strategy.optimizers = []


def test_a_step_that_takes_the_iterator_is_refused():
    model = with_hooks(training_step=lambda self, dataloader_iter: None)
    with pytest.raises(MisconfigurationException, match="dataloader_iter"):
        trainer().fit(model, loader())


def test_only_the_default_model_registry_is_accepted():
    trainer(model_registry=None)
    with pytest.raises(ValueError, match="model_registry"):
        trainer(model_registry="team/model")


def test_a_callback_added_during_a_run_is_refused():
    adding = callback(setup=lambda self, run, module, stage: run.callbacks.append(nt.Callback()))
    run = trainer(callbacks=[adding])
    with pytest.raises(MisconfigurationException, match="cannot change during a run"):
        run.fit(Model(), loader())
    run.callbacks.remove(adding)
    run.fit(Model(), loader())


def test_a_logger_assigned_during_a_run_is_refused():
    model = with_hooks(on_train_start=lambda self: setattr(self.trainer, "logger", None))
    with pytest.raises(MisconfigurationException, match="loggers cannot change during a run"):
        trainer().fit(model, loader())


@pytest.mark.parametrize(
    "change",
    [
        lambda configs, new: configs.append(dataclasses.replace(configs[0], scheduler=new)),
        lambda configs, new: configs.__setitem__(0, dataclasses.replace(configs[0], scheduler=new)),
        lambda configs, new: setattr(configs[0], "scheduler", new),
    ],
)
def test_a_scheduler_that_a_hook_puts_in_place_is_stepped(change):
    decay = torch.optim.lr_scheduler.ExponentialLR

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), 0.01)
        return [optimizer], [decay(optimizer, 1.0)]

    def on_train_start(self):
        change(self.trainer.lr_scheduler_configs, decay(self.trainer.optimizers[0], 0.5))

    run = trainer(max_epochs=2)
    run.fit(
        with_hooks(configure_optimizers=configure_optimizers, on_train_start=on_train_start),
        loader(),
    )
    assert run.optimizers[0].param_groups[0]["lr"] == 0.0025


def test_a_callback_of_ones_own_named_checkpoint_leaves_the_default_saving_on():
    class Checkpoint(nt.Callback): ...

    run = nt.Trainer(max_epochs=1, logger=False, callbacks=Checkpoint(), **QUIET)
    run.fit(Model(), loader())
    assert Path(run.checkpoint_callback.best_model_path).exists()


def test_a_built_in_callbacks_hook_takes_keywords_in_any_order():
    seen = []

    class Writer(nt.callbacks.BasePredictionWriter):
        def on_predict_batch_end(self, trainer, pl_module, outputs, batch, batch_idx):
            super().on_predict_batch_end(
                trainer, pl_module, batch_idx=batch_idx, batch=batch, outputs=outputs
            )

        def write_on_batch_end(self, trainer, pl_module, prediction, indices, batch, *position):
            seen.append((prediction, batch))

    trainer(callbacks=Writer()).predict(with_hooks(forward=lambda self, x: -x), [1, 2])
    assert seen == [(-1, 1), (-2, 2)]


def test_a_batch_that_needs_no_moving_keeps_its_class():
    batch = types.MappingProxyType(dict(enumerate(dataset(4).tensors)))
    model = Model()
    trainer().fit(model, iter([batch]))
    assert model.batches[0] is batch


def test_gathering_a_number_in_one_process_gives_a_tensor():
    model = Model()
    trainer().fit(model, loader())
    assert model.all_gather({"count": 3.0})["count"].mean() == 3


def test_names_are_where_lightnings_scripts_look():
    assert nt.pytorch.callbacks is nt.callbacks
    assert nt.plugins.CheckpointIO is nt.checkpoint.CheckpointIO


LIGHTNINGS = type("ModelCheckpoint", (nt.Callback,), {"__module__": "lightning.pytorch.callbacks"})
MISTAKES = {
    "expected a logger, such as": lambda: trainer(logger="wandb"),
    "expected a logger.*<class": lambda: trainer(logger=nt.loggers.CSVLogger),
    "instance of a Callback, got <class": lambda: trainer(callbacks=[nt.Callback]),
    "instance of a Callback, got None": lambda: trainer(callbacks=[None]),
    "Lightning's ModelCheckpoint is not supported": lambda: trainer(callbacks=LIGHTNINGS()),
    "the class Model; pass an instance": lambda: trainer().fit(Model, loader()),
    "the class Scaling; pass an instance": lambda: trainer().fit(Model(), Scaling),
    "data module, got a DataLoader": lambda: trainer().fit(Model(), datamodule=loader()),
    "call it on the class Model": lambda: Model().load_from_checkpoint("last.ckpt"),
    "has no state_dict": lambda: Model.load_from_checkpoint(Model().state_dict()),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_common_mistake_is_named(message):
    with pytest.raises((TypeError, ValueError), match=message):
        MISTAKES[message]()
