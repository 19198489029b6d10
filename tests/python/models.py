"""Small models and data that the trainer's tests share."""

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import nshtrainer as nt

QUIET = {"enable_progress_bar": False, "enable_model_summary": False}
NO_FILES = {**QUIET, "logger": False, "enable_checkpointing": False}


def dataset(samples=20):
    x = torch.arange(samples * 4.0).sin().view(samples, 4)
    return TensorDataset(x, x.sum(1, keepdim=True))


def loader(samples=20, batch_size=4, **options):
    return DataLoader(dataset(samples), batch_size, **options)


def network():
    return nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Dropout(0.5), nn.Linear(8, 1))


class Model(nt.LightningModule):
    def __init__(self, make_optimizer=lambda parameters: torch.optim.AdamW(parameters, 0.01)):
        super().__init__()
        self.net = network()
        self.make_optimizer = make_optimizer
        self.batches = []

    def loss(self, batch):
        return nn.functional.mse_loss(self.net(batch[0]), batch[1])

    def training_step(self, batch, batch_idx):
        self.batches.append(batch)
        loss = self.loss(batch)
        self.log("loss", loss, on_epoch=True)
        return loss

    def validation_step(self, batch, batch_idx):
        self.log("val/loss", self.loss(batch))

    def test_step(self, batch, batch_idx):
        self.log("test/loss", self.loss(batch))

    def configure_optimizers(self):
        return self.make_optimizer(self.parameters())


def with_hooks(base=Model, **hooks):
    """An instance of a subclass that has these methods."""
    return type("Custom", (base,), hooks)()


def callback(**hooks):
    return with_hooks(nt.Callback, **hooks)


def fit(model, train=None, validation=None, **options):
    """Trains for one epoch, and writes no file."""
    trainer = nt.Trainer(**{"max_epochs": 1, **NO_FILES, **options})
    trainer.fit(model, loader() if train is None else train, validation)
    return trainer
