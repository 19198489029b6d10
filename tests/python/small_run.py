"""A run that takes a few milliseconds, for tests of what is done with runs."""

import torch
from torch.utils.data import DataLoader, TensorDataset

import nshtrainer as nt

# What `val/score` is after each epoch.
SCORES = (0.5, 0.9, 0.7)


class Model(nt.LightningModule):
    """Logs `train/loss` as 1 / (step + 1), whatever its weights are."""

    def __init__(self, width=2):
        super().__init__()
        self.save_hyperparameters()
        self.layer = torch.nn.Linear(2, width)

    def training_step(self, batch, batch_idx):
        self.log("train/loss", 1 / (self.global_step + 1))
        return self.layer(batch[0]).square().mean()

    def validation_step(self, batch, batch_idx):
        self.log("val/score", SCORES[self.current_epoch % 3])

    def test_step(self, batch, batch_idx):
        self.log("test/score", 0.25)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


def loader():
    return DataLoader(TensorDataset(torch.ones(4, 2)), batch_size=2)


def config(**fields):
    """Three epochs of two steps."""
    defaults = {
        "id": "run1",
        "max_epochs": 3,
        "log_every_n_steps": 1,
        "enable_progress_bar": False,
        "enable_model_summary": False,
        "primary_metric": {"monitor": "val/score", "mode": "max"},
    }
    return nt.TrainerConfig(**defaults | fields)


def fit(model=None, keywords=None, **fields):
    trainer = nt.Trainer(config(**fields), **keywords or {})
    trainer.fit(model or Model(), loader(), loader())
    return trainer


def files_holding(folder, secret):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path for path in files if secret.encode() in path.read_bytes()]
