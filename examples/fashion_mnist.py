"""Trains a classifier on Fashion-MNIST. Try --help."""

from pathlib import Path
from typing import Any

import fashion_mnist_data
import torch
from torch.utils.data import DataLoader, Subset

import nshtrainer as nt
from nshtrainer import configs


class ClassifierConfig(nt.Config):
    hidden: int = 256
    """Width of the first hidden layer."""
    optimizer: configs.OptimizerConfig = configs.AdamWConfig(lr=1e-3)
    """How the weights are updated."""
    lr_scheduler: configs.LRSchedulerConfig = configs.LinearWarmupCosineDecayLRSchedulerConfig(
        warmup_duration=configs.StepsConfig(value=100), max_duration=configs.EpochsConfig(value=8)
    )
    """How the learning rate changes."""


class Classifier(nt.LightningModuleBase[ClassifierConfig]):
    @classmethod
    def hparams_cls(cls) -> type[ClassifierConfig]:
        return ClassifierConfig

    def __init__(self, hparams: ClassifierConfig) -> None:
        super().__init__(hparams)
        hidden = self.hparams.hidden
        self.net = nt.nn.MLP([784, hidden, hidden // 2, 10], activation="relu")

    def training_step(self, batch: list[torch.Tensor], batch_idx: int) -> torch.Tensor:
        loss = torch.nn.functional.cross_entropy(self.net(batch[0]), batch[1])
        self.log("train/loss", loss, prog_bar=True)
        return loss

    def validation_step(self, batch: list[torch.Tensor], batch_idx: int) -> None:
        self.log("val/acc", self.accuracy(*batch), prog_bar=True)

    def test_step(self, batch: list[torch.Tensor], batch_idx: int) -> None:
        self.log("test/acc", self.accuracy(*batch))

    def configure_optimizers(self) -> dict[str, Any]:
        optimizer = self.hparams.optimizer.create_optimizer(self.parameters())
        scheduler = self.hparams.lr_scheduler.create_scheduler(optimizer, self)
        return {"optimizer": optimizer, "lr_scheduler": scheduler}

    def accuracy(self, images: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        return (self.net(images).argmax(1) == labels).float().mean()


class Experiment(nt.Config):
    data: Path = fashion_mnist_data.DEFAULT_FOLDER
    """The folder with Fashion-MNIST's four .gz files."""
    model: ClassifierConfig = ClassifierConfig()
    """The classifier."""
    trainer: nt.TrainerConfig = nt.TrainerConfig(
        seed=0, primary_metric=nt.MetricConfig(monitor="val/acc", mode="max"), max_epochs=8
    )
    """The run."""


def run(config: Experiment) -> None:
    known = fashion_mnist_data.load(config.data, "train")
    train = DataLoader(Subset(known, range(55_000)), batch_size=64, shuffle=True)
    validation = DataLoader(Subset(known, range(55_000, 60_000)), batch_size=500)
    test = DataLoader(fashion_mnist_data.load(config.data, "t10k"), batch_size=500)

    trainer = nt.Trainer(config.trainer)
    model = Classifier(config.model)
    trainer.fit(model, train, validation)
    print(f"test accuracy: {trainer.test(model, test)[0]['test/acc']:.4f}")
    print(f"run folder: {trainer.default_root_dir}")


if __name__ == "__main__":
    run(nt.parse_command_line(Experiment))
