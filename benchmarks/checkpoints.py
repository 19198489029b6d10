"""Times how long saving best and last blocks training, beside one plain `torch.save`."""

import argparse
import logging
import os
import resource
import statistics
import tempfile
import time
from typing import Any

import torch

import nshtrainer as nt


class Large(nt.LightningModule):
    def __init__(self, parameters: int) -> None:
        super().__init__()
        self.weights = torch.nn.ParameterList(torch.zeros(parameters // 100) for _ in range(100))
        self.blocked: list[float] = []
        self.plain: list[float] = []
        self.peak_before_saving = 0.0

    def training_step(self, batch: Any) -> torch.Tensor:
        self.log("score", -self.current_epoch, on_step=False, on_epoch=True)
        return torch.stack([weight.sum() for weight in self.weights]).sum()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters())

    def on_train_epoch_end(self) -> None:
        self.peak_before_saving = self.peak_before_saving or peak_gigabytes()
        _ = self.trainer.checkpoint_callback.best_model_path  # Waits for the previous write.
        started = time.perf_counter()
        torch.save([self.state_dict(), self.trainer.optimizers[0].state_dict()], "plain.pt")
        self.plain.append(time.perf_counter() - started)
        os.remove("plain.pt")
        self.save_started = time.perf_counter()

    def on_train_epoch_start(self) -> None:
        if self.plain:
            self.blocked.append(time.perf_counter() - self.save_started)

    on_train_end = on_train_epoch_start


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parameters", type=int, default=100_000_000)
    parser.add_argument("--saves", type=int, default=4)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        model = Large(options.parameters)
        settings = {"enable_progress_bar": False, "enable_model_summary": False}
        metric = nt.MetricConfig(monitor="score", mode="min")
        nt.Trainer(max_epochs=options.saves, primary_metric=metric, **settings).fit(
            model, [torch.ones(1)]
        )

    ratios = [ours / plain for ours, plain in zip(model.blocked, model.plain, strict=True)]
    print(f"\nsaving {options.parameters:,} parameters with AdamW, seconds blocked at each save")
    print("  torch.save     ", *(f"{seconds:.2f}" for seconds in model.plain))
    print("  best and last  ", *(f"{seconds:.2f}" for seconds in model.blocked))
    print(f"  median ratio    {statistics.median(ratios):.2f}")
    print(f"  extra memory    {peak_gigabytes() - model.peak_before_saving:.2f} GB")


if __name__ == "__main__":
    main()
