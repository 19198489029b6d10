"""One script on two ranks, under the package that is named: `ddp_twin.py lightning.pytorch`."""

import importlib
import sys

import torch
import torchmetrics
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

L = importlib.import_module(sys.argv[1])


class Classifier(L.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(
            nn.Linear(4, 8, bias=False), nn.BatchNorm1d(8), nn.Tanh(), nn.Linear(8, 3)
        )
        self.accuracy = torchmetrics.Accuracy("multiclass", num_classes=3)

    def training_step(self, batch, batch_idx):
        loss = nn.functional.cross_entropy(self.net(batch[0]), batch[1])
        self.log("loss", loss, on_epoch=True, sync_dist=True)
        return loss

    def validation_step(self, batch, batch_idx):
        logits = self.net(batch[0])
        self.accuracy.update(logits, batch[1])
        self.log("accuracy", self.accuracy)
        self.log("val_loss", nn.functional.cross_entropy(logits, batch[1]), sync_dist=True)

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), 0.01)


L.seed_everything(7)
x, y = torch.randn(47, 4), torch.randint(3, (47,))
model = Classifier()
trainer = L.Trainer(
    devices=2, strategy="ddp", max_epochs=3, accumulate_grad_batches=2, num_sanity_val_steps=0
)
trainer.fit(
    model,
    DataLoader(TensorDataset(x, y), 4, shuffle=True),
    DataLoader(TensorDataset(x[:40], y[:40]), 8),
)
metrics = {name: trainer.callback_metrics[name] for name in ("loss_epoch", "accuracy", "val_loss")}
torch.save((model.state_dict(), metrics), f"{sys.argv[1]}_{trainer.global_rank}.pt")
