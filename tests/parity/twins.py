"""Runs one script under Lightning and under nshtrainer, and compares all that a user can see."""

import inspect
import warnings
from dataclasses import dataclass, field

import lightning
import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import nshtrainer
from nshtrainer.callbacks.callback import HOOK_NAMES

QUIET = {"enable_progress_bar": False, "enable_model_summary": False}
# These have a default that does something, and are traced on the module alone.
MODULE_HOOKS = [
    "prepare_data",
    "configure_callbacks",
    "configure_model",
    "configure_optimizers",
    "training_step",
    "validation_step",
    "test_step",
    "predict_step",
    "backward",
    "optimizer_zero_grad",
    "lr_scheduler_step",
    "configure_gradient_clipping",
    "on_before_batch_transfer",
    "transfer_batch_to_device",
    "on_after_batch_transfer",
    "on_validation_model_eval",
    "on_validation_model_zero_grad",
    "on_test_model_eval",
    "on_predict_model_eval",
]


@dataclass
class Record:
    hooks: list = field(default_factory=list)
    rows: list = field(default_factory=list)
    seen: list = field(default_factory=list)
    results: list = field(default_factory=list)
    weights: dict = field(default_factory=dict)


def package(L):
    """Where `callbacks` and `loggers` are."""
    return L.pytorch if L is lightning else L


def loader(samples=24, batch_size=4, seed=0, **options):
    generator = torch.Generator().manual_seed(seed)
    x = torch.randn(samples, 6, generator=generator)
    return DataLoader(TensorDataset(x, (x[:, 0] > 0).long()), batch_size, **options)


def classifier(L):
    class Classifier(L.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = nn.Sequential(
                nn.Linear(6, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(0.3), nn.Linear(8, 2)
            )

        def loss(self, batch):
            return nn.functional.cross_entropy(self.net(batch[0]), batch[1])

        def training_step(self, batch, batch_idx):
            loss = self.loss(batch)
            self.log("train_loss", loss, on_epoch=True, prog_bar=True)
            return loss

        def validation_step(self, batch, batch_idx, dataloader_idx=0):
            self.log("val_loss", self.loss(batch))

        def test_step(self, batch, batch_idx, dataloader_idx=0):
            self.log("test_loss", self.loss(batch), on_step=True)

        def predict_step(self, batch, batch_idx, dataloader_idx=0):
            return self.net(batch[0])

        def configure_optimizers(self):
            return torch.optim.AdamW(self.parameters(), 0.01)

    return Classifier


def trace_module(module, record):
    def traced(name, method):
        def hook(*args, **kwargs):
            record.hooks.append(("module", name))
            return method(*args, **kwargs)

        hook.__signature__ = inspect.signature(method)
        return hook

    for name in (*HOOK_NAMES, *MODULE_HOOKS):
        defined = any(name in vars(c) for c in type(module).__mro__ if "<locals>" in c.__qualname__)
        if hasattr(module, name) and (defined or not name.endswith("_step")):
            setattr(module, name, traced(name, getattr(module, name)))


def tracing_callback(L, record):
    def traced(name):
        def hook(self, trainer, module, *args, **kwargs):
            indices = [a for a in args if isinstance(a, int)]
            step = (trainer.current_epoch, trainer.global_step, module.training)
            record.hooks.append(("callback", name, *step, *indices))
            ends = ("on_train_batch_end", "on_train_epoch_end", "on_validation_end")
            if name in ends and not trainer.sanity_checking:
                rates = [g["lr"] for o in trainer.optimizers for g in o.param_groups]
                metrics = {k: float(v) for k, v in trainer.callback_metrics.items()}
                record.seen.append(metrics | {f"lr {i}": lr for i, lr in enumerate(rates)})

        return hook

    names = [name for name in HOOK_NAMES if "checkpoint" not in name]
    return type("Tracer", (L.Callback,), {name: traced(name) for name in names})()


def recording_logger(L, record):
    class Recorder(package(L).loggers.Logger):
        name = version = "recorder"

        def log_metrics(self, metrics, step=None):
            record.rows.append({"step": step, **metrics})

        def log_hyperparams(self, params):
            pass

    return Recorder()


def run(L, make_module, script, options):
    record = Record()
    torch.manual_seed(0)
    module = make_module(L)()
    trace_module(module, record)
    options = {
        "max_epochs": 2,
        "log_every_n_steps": 2,
        "enable_checkpointing": False,
        **QUIET,
        **options,
    }
    if L is nshtrainer:
        options["fast_paths"] = False
    callbacks = [tracing_callback(L, record), *options.pop("callbacks", lambda _: [])(L)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        trainer = L.Trainer(callbacks=callbacks, logger=recording_logger(L, record), **options)
        record.results = script(trainer, module)
    record.hooks.append(("end", trainer.current_epoch, trainer.global_step))
    record.weights = module.state_dict()
    return record


def fit(trainer, module):
    trainer.fit(module, loader(shuffle=True), loader(10, seed=1))


def assert_same(make_module=classifier, script=fit, tolerance=1e-5, **options):
    """Runs `script(trainer, module)` under both, and returns our record."""
    theirs = run(lightning, make_module, script, options)
    ours = run(nshtrainer, make_module, script, options)
    assert ours.hooks == theirs.hooks
    for name in ("rows", "seen"):
        expected = [pytest.approx(row, rel=tolerance, abs=1e-7) for row in getattr(theirs, name)]
        assert getattr(ours, name) == expected
    torch.testing.assert_close(ours.results, theirs.results)
    torch.testing.assert_close(ours.weights, theirs.weights, rtol=0, atol=0)
    return ours
