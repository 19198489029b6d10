"""Scenarios for batch norm, balanced batches and the built-in components, in one launch.

`feature_scenarios.py N` saves what each returned on each rank as `rank_R.pt`.
"""

import os
import sys
from pathlib import Path

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, DistributedSampler

import nshtrainer as nt
from rank_scenarios import DATA, Net, Recording, trainer

SCENARIOS = {}
SIZES = [1 + (7 * index) % 24 for index in range(24)]


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


class Normalized(Net):
    """Rank 0 trains on one sample of each batch, and the other on the rest."""

    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(
            nn.Linear(4, 12),
            nn.Unflatten(1, (2, 2, 3)),
            nn.BatchNorm2d(2, momentum=None),
            nn.Tanh(),
            nn.InstanceNorm2d(2),
            nn.Flatten(),
            nn.BatchNorm1d(12, affine=False),
            nn.Linear(12, 1),
            nn.BatchNorm1d(1, track_running_stats=False),
        ).double()

    def forward(self, x):
        return self.net(x)

    def training_step(self, batch, batch_idx):
        if self.trainer.world_size > 1:
            batch = [part[1:] if self.global_rank else part[:1] for part in batch]
        x, y = (part.double() for part in batch)
        return {"loss": nn.functional.mse_loss(self(x), y), "loss_weight": len(x)}


def normalized(ranks, model, **settings):
    stock = nn.functional.batch_norm
    run = trainer(ranks, use_distributed_sampler=False, max_epochs=1, **settings)
    run.fit(model, DataLoader(DATA, 6))
    assert nn.functional.batch_norm is stock and type(model.net[2]) is nn.BatchNorm2d
    return model.state_dict()


@scenario
def batch_norm(ranks):
    return normalized(ranks, Normalized(), sync_batchnorm=True, accumulate_grad_batches=2)


@scenario
def batch_norm_recomputed(ranks):
    class Recomputed(Normalized):
        def forward(self, x):
            return checkpoint(self.net, x, use_reentrant=False)

    return normalized(ranks, Recomputed(), plugins=[nt.configs.TorchSyncBatchNormPlugin()])


@scenario
def batch_norm_compiled(ranks):
    model = Normalized()
    if ranks > 1:
        model.compile(backend="aot_eager")
    return normalized(ranks, model, sync_batchnorm=True)


@scenario
def batch_norm_far_from_zero(ranks):
    class Far(Normalized):
        def forward(self, x):
            self.net[2].float()(x.float().view(-1, 2, 2, 1) + 3000)
            return self.net[0](x)[:, :1]

    return normalized(ranks, Far(), sync_batchnorm=True)["net.2.running_var"]


class Balanced(Recording):
    def train_dataloader(self):
        batches = nt.data.BalancedBatchSampler(
            DistributedSampler(range(24)),
            batch_size=3,
            device=self.device,
            data_sizes_fn=lambda dataset, indices: [SIZES[dataset[i]] for i in indices],
        )
        return DataLoader(range(24), batch_sampler=batches, num_workers=1)

    def on_train_batch_end(self, outputs, batch, batch_idx):
        self.seen[-len(batch) :] = [batch.tolist()]


class Sized(list):
    def data_sizes(self, indices):
        return [SIZES[index] for index in indices]


@scenario
def balanced(ranks):
    def fit(name, **settings):
        model = Balanced()
        run = trainer(ranks, id=name, enable_checkpointing=True, seed=0, **settings)
        run.fit(model, ckpt_path="last")
        return model.seen, model.state_dict()

    before, _ = fit("broken", max_steps=5)
    after, state = fit("broken")
    sampler = nt.data.BalancedBatchSampler(DistributedSampler(Sized(range(24))), batch_size=3)
    return {"broken": (before + after, state), "whole": fit("whole"), "by the dataset": [*sampler]}


class Doubling(Net):
    def predict_step(self, batch, batch_idx):
        return batch * 2


@scenario
def predictions(ranks):
    class Keeping(nt.callbacks.BasePredictionWriter):
        def write_on_epoch_end(self, trainer, module, predictions, batch_indices):
            self.indices = batch_indices

    keeper = Keeping("epoch")
    run = trainer(ranks, callbacks=[keeper])
    result = run.distributed_predict(Doubling(), DataLoader(range(7), 2), dirpath="predicted")
    said = {
        "samples": list(result.get_processed_reader()),
        "raw": sorted(path.name for path in result.get_raw_predictions().iterdir()),
    }
    run.predict(dataloaders=DataLoader(range(1)))
    return said | {"kept": keeper.indices}


@scenario
def direct_logging(ranks):
    class Chatty(Net):
        def on_train_end(self):
            for logger in self.loggers:
                logger.log_hyperparams({f"rank_{self.global_rank}": 1})
                logger.log_metrics({f"rank_{self.global_rank}": 1})
                logger.save()
            board = self.loggers[1]
            board.experiment.add_scalars(f"rank_{self.global_rank}", {"a": 1})
            board.log_text(f"rank_{self.global_rank}", "text", 0)
            self.loggers[2].experiment.summary[f"rank_{self.global_rank}"] = 1

    os.environ["WANDB_ERROR_REPORTING"] = "false"
    loggers = [
        nt.loggers.CSVLogger("direct", "csv"),
        nt.loggers.TensorBoardLogger("direct", "board"),
        nt.loggers.WandbLogger(save_dir="direct", offline=True, finish=True),
    ]
    loggers[0].log_metrics({f"rank_{nt.utilities.rank_zero_only.rank}": 1})
    trainer(ranks, logger=loggers, max_steps=1).fit(Chatty(), DataLoader(DATA))
    return Path("direct").absolute()


@scenario
def callbacks(ranks):
    class Disagreeing(Net):
        def on_train_epoch_end(self):
            self.log("score", self.current_epoch * (-1 if self.global_rank else 1))

    stopper, ema = nt.callbacks.EarlyStopping("score", patience=2), nt.callbacks.EMACallback(0.5)
    profiler = nt.configs.SimpleProfilerConfig(dirpath=Path("profiles"), filename="times")
    run = trainer(ranks, max_epochs=9, callbacks=[stopper, ema], profiler=profiler)
    run.fit(Disagreeing(), DataLoader(DATA, 6 // ranks))
    return {
        "stopped": (run.current_epoch, stopper.stopped_epoch),
        "averages": ema.averages,
        "folder": Path.cwd(),
    }


if __name__ == "__main__":
    count = int(sys.argv[1])
    results = {name: function(count) for name, function in SCENARIOS.items()}
    torch.save(results, f"rank_{nt.utilities.rank_zero_only.rank}.pt")
