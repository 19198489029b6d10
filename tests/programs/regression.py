"""A small run with dropout, shuffling and a scheduler. regression.cpp is its twin."""

import signal

import torch
from torch.nn.functional import mse_loss
from torch.utils.data import DataLoader, TensorDataset

import nshtrainer as nt
from nshtrainer import configs


class Hparams(nt.Config):
    hidden: int = 8
    batch_norm: bool = False
    signal: int = 0
    signal_at_batch: int = -1
    signal_rank: int | None = None


class Regression(nt.LightningModuleBase[Hparams]):
    @classmethod
    def hparams_cls(cls):
        return Hparams

    def __init__(self, hparams):
        super().__init__(hparams)
        first = [torch.nn.BatchNorm1d(4)] if self.hparams.batch_norm else []
        self.net = nt.nn.MLP([4, self.hparams.hidden, 1], "tanh", dropout=0.2, pre_layers=first)

    def training_step(self, batch, batch_idx):
        done = self.current_epoch * self.trainer.num_training_batches + batch_idx
        chosen = self.hparams.signal_rank in (None, self.global_rank)
        if chosen and done == self.hparams.signal_at_batch:
            if not self.hparams.signal:
                raise RuntimeError("a bad batch")
            signal.raise_signal(self.hparams.signal)
        loss = mse_loss(self.net(batch[0]), batch[1])
        self.log("loss", loss, on_epoch=True)
        return loss

    def validation_step(self, batch, batch_idx):
        self.log("val/loss", mse_loss(self.net(batch[0]), batch[1]))

    def configure_optimizers(self):
        optimizer = configs.AdamWConfig(lr=0.01).create_optimizer(self.parameters())
        scheduler = configs.LinearWarmupCosineDecayLRSchedulerConfig(
            warmup_duration=configs.StepsConfig(value=3), max_duration=configs.StepsConfig(value=40)
        )
        return {"optimizer": optimizer, "lr_scheduler": scheduler.create_scheduler(optimizer, self)}


class Experiment(nt.Config):
    model: Hparams = Hparams()
    trainer: nt.TrainerConfig = nt.TrainerConfig()


def main(arguments=None):
    config = nt.parse_command_line(Experiment, arguments)
    x = torch.arange(112.0).sin().view(28, 4)
    data = TensorDataset(x, x.sum(1, keepdim=True))
    trainer = nt.Trainer(config.trainer)
    trainer.fit(Regression(config.model), DataLoader(data, 4, shuffle=True), DataLoader(data, 16))


if __name__ == "__main__":
    main()
