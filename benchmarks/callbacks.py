"""Prints what EMA and norm logging add to a training step, in microseconds.

It uses only what nshtrainer 1.5 also has, so it measures whichever version is on the path.
"""

import itertools
import logging
import statistics
import tempfile
import time
import warnings

import torch
from torch import nn

import nshtrainer as nt

# Layer widths, and the steps to time.
MODELS = {"tiny": ([32, 64, 64, 4], 200), "wide": ([784, 1024, 1024, 10], 40)}
NORMS = {"log_grad_norm": True, "log_param_norm": True}
EACH = {"log_grad_norm_per_param": True, "log_param_norm_per_param": True}
SETUPS = {
    "nothing": {},
    "ema": {"callbacks": [nt.configs.EMACallbackConfig(decay=0.999)]},
    "total norms": {"log_norms": nt.configs.NormLoggingCallbackConfig(**NORMS)},
    "all norms": {"log_norms": nt.configs.NormLoggingCallbackConfig(**NORMS, **EACH)},
}
ROUNDS = 3


class Model(nt.LightningModuleBase):
    @classmethod
    def hparams_cls(cls):
        return nt.MetricConfig

    def __init__(self, widths):
        super().__init__({"monitor": "loss", "mode": "min"})
        self.net = nn.Sequential(*(nn.Linear(*pair) for pair in itertools.pairwise(widths)))
        self.starts = []

    def training_step(self, batch, batch_idx):
        self.starts.append(time.perf_counter())
        return self.net(batch).square().mean()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 1e-4)


def step_time(widths, steps, fields):
    model = Model(widths)
    with tempfile.TemporaryDirectory() as folder:
        config = nt.TrainerConfig(max_epochs=1, loggers=[nt.configs.CSVLoggerConfig()], **fields)
        trainer = nt.Trainer(
            config.with_project_root(folder), enable_progress_bar=False, enable_model_summary=False
        )
        trainer.fit(model, torch.utils.data.DataLoader(torch.randn(steps, 8, widths[0]), None))
    return 1e6 * statistics.median(b - a for a, b in itertools.pairwise(model.starts))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    for name, size in MODELS.items():
        rounds = [[step_time(*size, fields) for fields in SETUPS.values()] for _ in range(ROUNDS)]
        base, *others = map(min, zip(*rounds, strict=True))
        costs = (f"{s} +{t - base:.0f}" for s, t in zip(list(SETUPS)[1:], others, strict=True))
        print(f"{name}: {base:.0f} us a step; {', '.join(costs)}")
