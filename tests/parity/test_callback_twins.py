"""The callbacks that have Lightning's names, against Lightning's own."""

import math

import pytest
import torch
from torch.optim.lr_scheduler import StepLR

from twins import assert_same, classifier, fit, loader, package


@pytest.mark.parametrize(
    ("scores", "arguments", "options"),
    [
        ([3, 2, 2, 2.5, 1], {"patience": 2}, {}),
        ([3, 2, 2], {"patience": 0}, {}),
        ([1, 2, 2.25, 2.5, 9], {"patience": 2, "mode": "max", "min_delta": 0.5}, {}),
        ([3, 2, 0.5], {"stopping_threshold": 1.0}, {}),
        ([3, 2, 8], {"divergence_threshold": 5.0}, {}),
        ([3, math.inf], {}, {}),
        ([3, math.inf, 4], {"check_finite": False, "patience": 2}, {}),
        ([3, 2, 4], {"patience": 1}, {"val_check_interval": 2}),
        ([3, 4], {"patience": 1}, {"check_val_every_n_epoch": 2}),
        (
            [0, 3, 0, 4],
            {"patience": 1, "check_on_train_epoch_end": True},
            {"val_check_interval": 3},
        ),
    ],
)
def test_early_stopping(scores, arguments, options):
    def scripted(L):
        class Scripted(classifier(L)):
            checks = 0

            def on_validation_epoch_end(self):
                if not self.trainer.sanity_checking:
                    self.log("score", float(scores[self.checks]))
                    self.checks += 1

        return Scripted

    seen = []

    def script(trainer, module):
        fit(trainer, module)
        (c,) = (c for c in trainer.callbacks if hasattr(c, "wait_count"))
        seen.append((c.state_key, float(c.best_score), c.stopped_epoch, c.stopping_reason.name))
        seen.append(c.wait_count)

    def make(L):
        return [package(L).callbacks.EarlyStopping("score", **arguments)]

    assert_same(scripted, script, callbacks=make, max_epochs=9, **options)
    assert seen[:2] == seen[2:]


def with_groups(L):
    class Grouped(classifier(L)):
        def configure_optimizers(self):
            first, *rest = self.parameters()
            groups = [{"params": [first], "name": "input", "weight_decay": 0.1}, {"params": rest}]
            optimizer = torch.optim.SGD(groups, 0.1, momentum=0.8)
            by_step = {"scheduler": StepLR(optimizer, 1, 0.9), "interval": "step", "name": "fast"}
            return [optimizer], [StepLR(optimizer, 1, 0.5), by_step]

    return Grouped


def with_two_optimizers(L):
    class Manual(classifier(L)):
        def __init__(self):
            super().__init__()
            self.automatic_optimization = False

        def training_step(self, batch, batch_idx):
            self.manual_backward(self.loss(batch))
            for optimizer in self.optimizers():
                optimizer.step()

        def configure_optimizers(self):
            first, *rest = self.parameters()
            return torch.optim.Adam([first], 0.1), torch.optim.Adam(rest, 0.2, (0.7, 0.9))

    return Manual


@pytest.mark.parametrize("interval", [None, "step", "epoch"])
@pytest.mark.parametrize("make_module", [classifier, with_groups, with_two_optimizers])
def test_learning_rate_monitor(make_module, interval):
    monitors = []

    def make(L):
        monitors.append(package(L).callbacks.LearningRateMonitor(interval, True, True))
        return monitors[-1:]

    assert_same(make_module, callbacks=make)
    theirs, ours = monitors
    for name in ("lrs", "last_momentum_values", "last_weight_decay_values"):
        assert getattr(ours, name) == getattr(theirs, name)


@pytest.mark.parametrize("loaders", [1, 2])
@pytest.mark.parametrize("interval", ["batch", "epoch", "batch_and_epoch"])
def test_prediction_writer(interval, loaders):
    def make(L):
        class Writer(package(L).callbacks.BasePredictionWriter):
            def write_on_batch_end(self, trainer, pl_module, *details):
                pl_module.written.append(details)

            write_on_epoch_end = write_on_batch_end

        return [Writer(interval)]

    def script(trainer, module):
        module.written = []
        data = [loader(6, seed=seed) for seed in range(loaders)]
        trainer.predict(module, data if loaders > 1 else data[0], return_predictions=False)
        return module.written

    assert assert_same(script=script, callbacks=make).results
