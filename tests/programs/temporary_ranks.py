"""Fits and then tests in one script: temporary_ranks.py STRATEGY DEVICES."""

import sys

import torch
from torch.utils.data import DataLoader

import nshtrainer as nt
from rank_scenarios import DATA, Net

SETTING = "as imported"


class Scored(Net):
    def validation_step(self, batch, batch_idx):
        self.log("loss", self.training_step(batch, batch_idx))

    test_step = validation_step


class Witness(nt.Callback):
    def __init__(self):
        self.entries, self.trainer = [], None

    def teardown(self, trainer, module, stage):
        self.entries.append(stage)
        own = (SETTING, self.entries, self.trainer is trainer, trainer.global_step)
        self.ranks = trainer.strategy.all_gather_object(own)


def main(strategy, devices):
    global SETTING
    SETTING = "changed"
    model, witness, loader = Scored(), Witness(), DataLoader(DATA, 6 // devices)
    saver = nt.callbacks.ModelCheckpoint(monitor="loss", save_last=True)
    callbacks = [witness, saver, nt.callbacks.EMACallback(0.5)]
    trainer = nt.Trainer(strategy=strategy, devices=devices, max_epochs=9, callbacks=callbacks)
    witness.trainer, trainer.max_epochs = trainer, 2
    trainer.fit(model, loader, loader)
    return {
        "weights": model.state_dict(),
        "tested": trainer.test(model, loader),
        "best": trainer.test(dataloaders=loader, ckpt_path="best"),
        "ranks": witness.ranks,
    }


if __name__ == "__main__":
    torch.save(main(sys.argv[1], int(sys.argv[2])), "results.pt")
