"""Small models whose training can be worked out by hand."""

from collections import defaultdict

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import nshtrainer as nt


class OneWeight(nt.LightningModule):
    """The weight starts at 1, and each batch is its gradient. `score` is it, or scripted."""

    def __init__(self, scores=None, schedule=None):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(1))
        self.scores, self.schedule = scores, schedule
        self.validated = []

    def training_step(self, batch, batch_idx):
        return (self.weight * batch).sum()

    def validation_step(self, batch, batch_idx):
        self.validated.append(self.weight.item())
        score = self.scores[self.current_epoch] if self.scores else self.weight.item()
        self.log("score", float(score))

    test_step = validation_step

    def predict_step(self, batch, batch_idx):
        return self.weight.item()

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), 0.5)
        return [optimizer], [self.schedule(optimizer)] if self.schedule else []


class Tied(nt.LightningModule):
    """A network with a tied weight, a frozen one, buffers and dropout."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        layers = nn.Linear(4, 4), nn.BatchNorm1d(4), nn.Dropout(0.2), nn.Linear(4, 4)
        self.net = nn.Sequential(*layers)
        self.net[3].weight = self.net[0].weight
        self.net[0].bias.requires_grad_(False)

    def training_step(self, batch, batch_idx):
        return (self.net(batch[0]) - 1).square().mean()

    def validation_step(self, batch, batch_idx):
        self.log("score", self.training_step(batch, batch_idx))

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), 0.05)


def vectors(count=16, **options):
    data = torch.randn(count, 4, generator=torch.Generator().manual_seed(1))
    return DataLoader(TensorDataset(data), 4, **options)


def numbers(*values):
    return DataLoader(torch.tensor(values, dtype=torch.float32))


class Series(nt.loggers.Logger):
    """Keeps each metric's values."""

    def __init__(self):
        self.values = defaultdict(list)

    def log_metrics(self, metrics, step=None):
        for name, value in metrics.items():
            self.values[name].append(value)

    def log_hyperparams(self, params):
        pass


def make_trainer(*live, **fields):
    """A quiet trainer for one epoch, which logs every step to `trainer.logger.values`."""
    defaults = {"max_epochs": 1, "log_every_n_steps": 1, "num_sanity_val_steps": 0, "loggers": []}
    quiet = {"enable_progress_bar": False, "enable_model_summary": False}
    return nt.Trainer(defaults | quiet | fields, callbacks=list(live), logger=Series())


def fit(model, gradients, *live, **fields):
    trainer = make_trainer(*live, **fields)
    trainer.fit(model, numbers(*gradients), numbers(0))
    return trainer
