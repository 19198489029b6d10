"""A run that is stopped and resumed equals an unbroken one, bit for bit."""

import random
from pathlib import Path

import numpy
import pytest
import torch
import torchmetrics
from torch.utils.data import DataLoader, IterableDataset, TensorDataset

import nshtrainer as nt
from models import NO_FILES, QUIET, Model, callback, dataset, loader, with_hooks


class Everything(Model):
    """Uses each kind of state that a checkpoint must hold."""

    def __init__(self):
        super().__init__()
        self.error = torchmetrics.MeanAbsoluteError()

    def on_train_epoch_start(self):
        self.scale = torch.rand(())

    def training_step(self, batch, batch_idx):
        self.error(batch[0][:, :1], batch[1] * random.random())
        self.log("error", self.error, on_step=False, on_epoch=True)
        return super().training_step(batch, batch_idx) * numpy.random.uniform(0.5, 1) * self.scale

    def configure_optimizers(self):
        optimizer = super().configure_optimizers()
        schedulers = torch.optim.lr_scheduler
        plateau = schedulers.ReduceLROnPlateau(optimizer, patience=0, threshold=0.9, factor=0.9)
        return [optimizer], [
            {"scheduler": schedulers.MultiStepLR(optimizer, [2, 5], 0.8), "interval": "step"},
            {"scheduler": plateau, "monitor": "val/loss"},
        ]


class Stream(IterableDataset):
    def __iter__(self):
        return (dataset()[i] for i in range(20))


class Cursor:
    """A loader with no length that keeps its own position."""

    def __init__(self):
        self.position = 0

    def __iter__(self):
        while self.position < 20:
            self.position += 4
            yield dataset()[self.position - 4 : self.position]
        self.position = 0

    def state_dict(self):
        return {"position": self.position}

    def load_state_dict(self, state):
        self.position = state["position"]


class Lazy(DataLoader):
    """Draws its order only when its first batch is asked for."""

    def __iter__(self):
        yield from super().__iter__()


LOADERS = {
    "gathered": lambda: loader(shuffle=True),
    "per sample": lambda: DataLoader(list(dataset()), 4, shuffle=True),
    "own generator": lambda: loader(shuffle=True, generator=torch.Generator().manual_seed(1)),
    "persistent workers": lambda: loader(shuffle=True, num_workers=1, persistent_workers=True),
    "own __iter__": lambda: Lazy(dataset(), 4, shuffle=True),
    "stream": lambda: DataLoader(Stream(), 4),
    "stateful": Cursor,
}


def run(run_id, data="gathered", seed=0, ckpt_path=None, **options):
    nt.seed_everything(seed, verbose=False)
    model = Everything()
    settings = {"max_epochs": 3, "accumulate_grad_batches": 2, "val_check_interval": 3, **options}
    trainer = nt.Trainer(id=run_id, log_every_n_steps=1, **QUIET, **settings)
    trainer.fit(model, LOADERS[data](), loader(8), ckpt_path=ckpt_path)
    csv = Path(f"nshtrainer_logs/{run_id}/log/csv/{run_id}/metrics.csv").read_text()
    return model.state_dict(), dict(trainer.callback_metrics), csv


def assert_equal(resumed, unbroken):
    torch.testing.assert_close(resumed[:2], unbroken[:2], rtol=0, atol=0)
    assert resumed[2] == unbroken[2]


@pytest.mark.parametrize("data", LOADERS)
@pytest.mark.parametrize("steps", [1, 3, 5])
def test_from_a_step_limit_with_each_kind_of_loader(data, steps):
    run("broken", data, max_steps=steps)
    assert_equal(run("broken", data, seed=7, ckpt_path="last"), run("whole", data))


@pytest.mark.parametrize(
    "hook",
    [
        "on_train_epoch_start",
        "on_train_batch_end",
        "on_validation_start",
        "on_validation_batch_end",
        "on_validation_epoch_end",
        "on_validation_end",
        "on_train_epoch_end",
    ],
)
@pytest.mark.parametrize("call", [2, 3])
def test_from_a_checkpoint_saved_in_any_hook(hook, call):
    calls = []

    def save(self, trainer, *args):
        calls.extend([] if trainer.sanity_checking else [1])
        if len(calls) == call:
            trainer.save_checkpoint("saved.ckpt")

    unbroken = run("run", callbacks=[callback(**{hook: save})])
    assert_equal(run("run", seed=7, ckpt_path="saved.ckpt"), unbroken)


def test_gradients_that_a_manual_step_is_accumulating():
    class Manual(Model):
        automatic_optimization = False

        def training_step(self, batch, batch_idx):
            self.manual_backward(self.loss(batch))
            if batch_idx % 2:
                self.optimizers().step()
                self.optimizers().zero_grad()

    def save(self, trainer, module, outputs, batch, batch_idx):
        if batch_idx == 2:
            trainer.save_checkpoint("saved.ckpt")

    unbroken, resumed = Manual(), Manual()
    nt.Trainer(max_epochs=1, callbacks=callback(on_train_batch_end=save), **QUIET).fit(
        unbroken, loader()
    )
    nt.Trainer(max_epochs=1, **QUIET).fit(resumed, loader(), ckpt_path="saved.ckpt")
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)


def test_more_epochs_for_a_finished_run_are_those_of_an_unbroken_one_each_in_a_new_order():
    def fit(run_id, epochs, seed):
        nt.seed_everything(seed, verbose=False)
        model = Model()
        trainer = nt.Trainer(id=run_id, max_epochs=epochs, **QUIET)
        trainer.fit(model, loader(shuffle=True), ckpt_path="last")
        return model

    first, second, whole = fit("broken", 2, seed=0), fit("broken", 4, seed=7), fit("whole", 4, 0)
    torch.testing.assert_close(first.batches + second.batches, whole.batches, rtol=0, atol=0)
    torch.testing.assert_close(second.state_dict(), whole.state_dict(), rtol=0, atol=0)
    assert not torch.equal(second.batches[0][0], first.batches[0][0])


def test_skipped_samples_are_never_read():
    count, reads = 100_000, []

    class Counting(torch.utils.data.Dataset):
        def __len__(self):
            return count

        def __getitem__(self, index):
            reads.append(index)
            return index

    # Steps that do nothing, on batches that are gathered, get to the position quickly.
    model = with_hooks(training_step=lambda self, batch: None)
    first = nt.Trainer(max_steps=count - 10, barebones=True)
    first.fit(model, DataLoader(TensorDataset(torch.arange(count))))
    first.save_checkpoint("saved.ckpt")
    nt.Trainer(max_epochs=1, **NO_FILES).fit(model, DataLoader(Counting()), ckpt_path="saved.ckpt")
    assert reads == list(range(count - 10, count))


def test_a_replayed_stream_says_so(caplog):
    run("run", "stream", max_steps=1)
    run("run", "stream", ckpt_path="last")
    assert "replayed" in caplog.text
