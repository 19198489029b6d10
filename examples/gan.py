"""Trains a GAN on Fashion-MNIST, with two optimizers that it steps itself. Try --help.

Apart from its import and its command line, this is a Lightning script.
"""

from dataclasses import dataclass
from pathlib import Path

import fashion_mnist_data
import torch
from torch import nn
from torch.nn.functional import softplus
from torch.utils.data import DataLoader

import nshtrainer as L


class GAN(L.LightningModule):
    def __init__(self, latent: int = 64, width: int = 256, lr: float = 2e-4) -> None:
        super().__init__()
        self.save_hyperparameters()
        self.automatic_optimization = False
        self.generator = nn.Sequential(
            nn.Linear(latent, width),
            nn.BatchNorm1d(width),
            nn.ReLU(),
            nn.Linear(width, 2 * width),
            nn.BatchNorm1d(2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, 784),
            nn.Sigmoid(),
        )
        self.discriminator = nn.Sequential(
            nn.Linear(784, width),
            nn.LeakyReLU(0.2),
            nn.Linear(width, width),
            nn.LeakyReLU(0.2),
            nn.Linear(width, 1),
        )

    def forward(self, count: int) -> torch.Tensor:
        return self.generator(torch.randn(count, self.hparams.latent, device=self.device))

    def training_step(self, batch: list[torch.Tensor], batch_idx: int) -> None:
        for_generator, for_discriminator = self.optimizers()
        real = batch[0]
        fake = self(len(real))

        d_loss = softplus(-self.discriminator(real)).mean()
        d_loss = d_loss + softplus(self.discriminator(fake.detach())).mean()
        for_discriminator.zero_grad()
        self.manual_backward(d_loss)
        for_discriminator.step()

        self.toggle_optimizer(for_generator)  # Spares the discriminator's gradients.
        g_loss = softplus(-self.discriminator(fake)).mean()
        for_generator.zero_grad()
        self.manual_backward(g_loss)
        for_generator.step()
        self.untoggle_optimizer(for_generator)

        self.log_dict({"d_loss": d_loss, "g_loss": g_loss}, prog_bar=True)

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        return [
            torch.optim.Adam(part.parameters(), self.hparams.lr, betas=(0.5, 0.999))
            for part in (self.generator, self.discriminator)
        ]


def save_sheet(images: torch.Tensor, path: Path) -> None:
    """Writes 64 images as one greyscale picture, 8 by 8."""
    pixels = (images.view(8, 8, 28, 28).transpose(1, 2) * 255).byte()
    path.write_bytes(b"P5 224 224 255\n" + bytes(pixels.flatten().tolist()))


@dataclass
class Options:
    data: Path = fashion_mnist_data.DEFAULT_FOLDER
    epochs: int = 10
    images: int = 60_000


if __name__ == "__main__":
    options = L.parse_command_line(Options)
    L.seed_everything(0)
    loader = DataLoader(fashion_mnist_data.load(options.data, "train"), 64, shuffle=True)
    model = GAN()
    trainer = L.Trainer(max_epochs=options.epochs, limit_train_batches=options.images // 64)
    trainer.fit(model, loader)
    sheet = Path(trainer.default_root_dir, "samples.pgm")
    save_sheet(model.eval()(64), sheet)
    print(f"samples: {sheet}")
