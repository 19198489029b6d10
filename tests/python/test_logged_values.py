"""What `self.log` records, and how it is reduced."""

import pickle

import pytest
import torch
import torchmetrics

import nshtrainer as nt
from models import NO_FILES, Model, callback, fit, loader, with_hooks
from nshtrainer.utilities import MisconfigurationException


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


@pytest.mark.parametrize(
    ("precision", "default"), [("32-true", torch.float32), ("64-true", torch.float64)]
)
def test_a_float64_value_keeps_its_type_as_in_lightning(precision, default):
    def validation_step(self, batch):
        self.log("wide", torch.tensor(0.1, dtype=torch.float64))
        self.log("number", 0.1)

    saver = nt.callbacks.ModelCheckpoint(monitor="wide")
    trainer = nt.Trainer(max_epochs=1, precision=precision, callbacks=saver, logger=False)
    trainer.fit(with_hooks(validation_step=validation_step), loader(), loader(4))
    metrics = trainer.callback_metrics
    assert metrics["wide"].item() == saver.best_model_score.item() == 0.1
    assert metrics["number"].dtype == default
