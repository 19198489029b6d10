"""Scenarios that run one after another on several ranks, so that one launch serves many tests.

`rank_scenarios.py N` saves what each returned on each rank as `rank_R.pt`.
"""

import csv
import faulthandler
import random
import sys
from pathlib import Path

import torch
import torchmetrics
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import (
    DataLoader,
    Dataset,
    IterableDataset,
    TensorDataset,
    WeightedRandomSampler,
    random_split,
)

import nshtrainer as nt
from nshtrainer.strategies import DDPStrategy
from nshtrainer.utilities.exceptions import MisconfigurationException

SCENARIOS = {}
X = torch.arange(144.0).sin().view(36, 4)
DATA = TensorDataset(X, X.sum(1, keepdim=True))


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


def trainer(ranks, **settings):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "logger": False}
    defaults = {"max_epochs": 2, "num_sanity_val_steps": 0, "enable_checkpointing": False, **quiet}
    return nt.Trainer(devices=ranks, **(defaults | settings))


class Net(nt.LightningModule):
    def __init__(self, dropout=0.0):
        super().__init__()
        torch.manual_seed(0)
        self.net = nn.Sequential(nn.Linear(4, 4), nn.Tanh(), nn.Dropout(dropout), nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        return nn.functional.mse_loss(self.net(batch[0]), batch[1])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1, momentum=0.9)


def weights(ranks, model, **settings):
    trainer(ranks, **settings).fit(model, DataLoader(DATA, 6 // ranks))
    return model.state_dict()


@scenario
def accumulated_and_clipped(ranks):
    return weights(ranks, Net(), accumulate_grad_batches=4, gradient_clip_val=0.5)


@scenario
def weighted_by_tokens(ranks):
    class Masked(Net):
        def training_step(self, batch, batch_idx):
            kept = batch[1][:, 0] > 0
            loss = nn.functional.mse_loss(self.net(batch[0][kept]), batch[1][kept])
            return {"loss": loss, "loss_weight": int(kept.sum())}

    return weights(ranks, Masked())


@scenario
def line_search(ranks):
    class Searching(Net):
        def configure_optimizers(self):
            return torch.optim.LBFGS(self.parameters(), max_iter=3, line_search_fn="strong_wolfe")

    return weights(ranks, Searching(), max_steps=2, precision="64-true")


@scenario
def thawed_later(ranks):
    class Thawing(Net):
        def on_train_batch_start(self, batch, batch_idx):
            self.net[0].requires_grad_(self.global_step >= 3)

    return weights(ranks, Thawing())


@scenario
def shared_layer_under_reentrant_checkpointing(ranks):
    class Twice(Net):
        def training_step(self, batch, batch_idx):
            x = self.net[0](batch[0])
            for _ in range(2):
                x = checkpoint(self.net[3], x, use_reentrant=True).expand(-1, 4)
            return nn.functional.mse_loss(x[:, :1], batch[1])

    return weights(ranks, Twice(), strategy=DDPStrategy(bucket_cap_mb=0), max_steps=3)


@scenario
def manual(ranks):
    class Manual(Net):
        automatic_optimization = False

        def training_step(self, batch, batch_idx):
            first, second = self.optimizers()
            with self.toggled_optimizer(first):
                self.manual_backward(super().training_step(batch, 0))
                self.clip_gradients(first, 0.1)
                first.step()
            if batch_idx % 2:
                with self.trainer.strategy.block_backward_sync():
                    self.manual_backward(super().training_step(batch, 0))
                super().training_step(batch, 0).backward()
                second.step()
            self.zero_grad()

        def configure_optimizers(self):
            return [torch.optim.SGD(self.net[i].parameters(), 0.1) for i in (0, 3)]

    return weights(ranks, Manual())


@scenario
def evaluation(ranks):
    class Scoring(Net):
        def __init__(self):
            super().__init__()
            self.most = torchmetrics.MaxMetric()

        def validation_step(self, batch, batch_idx, dataloader_idx):
            self.log("mean", batch.mean())
            self.log("count", len(batch), reduce_fx="sum")
            if dataloader_idx == 1:
                self.most.update(batch)
                self.log("most", self.most)

    loaders = [DataLoader(torch.tensor(values), 2) for values in ([10.0, 0, 0, 0, 0], [7.0])]
    return trainer(ranks).validate(Scoring(), loaders, verbose=False)


@scenario
def synced_logs(ranks):
    class Logging(Net):
        def training_step(self, batch, batch_idx):
            self.log("synced", self.global_rank, sync_dist=True)
            self.log("own", self.global_rank)
            return super().training_step(batch, batch_idx)

        def on_train_epoch_end(self):
            self.log("ranks", 1, reduce_fx="sum", sync_dist=True)
            self.log("first", self.global_rank + 5)

    run = trainer(ranks, logger=nt.configs.CSVLoggerConfig(), max_epochs=1, log_every_n_steps=2)
    run.fit(Logging(), DataLoader(DATA, 6 // ranks))
    rows = list(csv.DictReader(Path(run.logger.log_dir, "metrics.csv").read_text().splitlines()))
    return {
        "id": run.hparams.id,
        "rows": [(float(row["synced"]), float(row["own"])) for row in rows if row["synced"]],
        "metrics": {name: float(run.callback_metrics[name]) for name in ("ranks", "first")},
    }


@scenario
def collectives(ranks):
    class Talking(Net):
        prepared = False

        def prepare_data(self):
            self.prepared = True
            Path(f"prepared_{ranks}").touch()

        def setup(self, stage):
            own = torch.tensor(float(self.global_rank), requires_grad=True)
            strategy = self.trainer.strategy
            self.all_gather(own, sync_grads=True).sum().backward()
            group, _ = torch.distributed.new_subgroups_by_enumeration([[0], [*range(1, ranks)]])
            self.said = {
                "prepared": (self.prepared, Path(f"prepared_{ranks}").exists()),
                "mean": strategy.reduce(own).item(),
                "max": strategy.reduce(own, reduce_op="max").item(),
                "gathered": torch.as_tensor(self.all_gather({"n": self.global_rank})["n"]).tolist(),
                "gradient": own.grad,
                "objects": strategy.all_gather_object({self.global_rank}),
                "objects of a group": strategy.all_gather_object(self.global_rank, group),
                "broadcast": strategy.broadcast(self.global_rank, ranks - 1),
                "any": strategy.reduce_boolean_decision(self.global_rank == 1, all=False),
            }
            strategy.barrier()

    model = Talking()
    weights(ranks, model, max_steps=1)
    return model.said


@scenario
def gathered_outputs(ranks):
    class Collecting(Net):
        def on_validation_start(self):
            self.outputs = []

        def validation_step(self, batch, batch_idx):
            self.outputs.append(batch)

        def on_validation_epoch_end(self):
            try:
                self.gathered = self.all_gather(torch.cat(self.outputs)).numel()
            except MisconfigurationException as error:
                self.gathered = str(error)

    def gathered(**settings):
        model = Collecting()
        trainer(ranks, **settings).validate(model, DataLoader(range(5), 2), verbose=False)
        return model.gathered

    return gathered(), gathered(pad_evaluation_shards=True)


class Noise(Dataset):
    def __len__(self):
        return 12

    def __getitem__(self, index):
        return torch.tensor([torch.rand(()), random.random()], dtype=torch.float64)


@scenario
def draws(ranks):
    class Drawing(Net):
        def setup(self, stage):
            self.record |= {"split": random_split(range(20), [10, 10])[0].indices, "draws": []}

        def on_train_start(self):
            self.record["started"] = self.net[0].weight.tolist()

        def training_step(self, batch, batch_idx):
            self.record["draws"] += [*batch.flatten().tolist(), torch.rand(()).item()]
            return self.net(X).sum()

    def record(**settings):
        model = Drawing()
        torch.seed()
        run = trainer(ranks, **settings)
        model.net[0].reset_parameters()
        model.record = {"built": model.net[0].weight.tolist()}
        run.fit(model, DataLoader(Noise(), 2, num_workers=2))
        return model.record

    return {"first": record(seed=0), "again": record(seed=0), "unseeded": record()}


class Recording(Net):
    def __init__(self):
        super().__init__(dropout=0.5)
        self.seen = []

    def training_step(self, batch, batch_idx):
        self.seen += torch.as_tensor(batch).flatten().tolist()
        self.length = self.trainer.num_training_batches
        return self.net(X).square().mean()


@scenario
def samplers(ranks):
    loaders = {
        "weighted": DataLoader(range(12), sampler=WeightedRandomSampler([1] * 12, 12, False)),
        "batches": DataLoader(range(12), batch_sampler=[[i, i + 6] for i in range(6)]),
        "unbatched": DataLoader(range(12), batch_size=None, shuffle=True),
        "workers": DataLoader(range(12), 2, shuffle=True, num_workers=1, persistent_workers=True),
    }
    seen = {}
    for name, loader in loaders.items():
        model, run = Recording(), trainer(ranks, max_epochs=1)
        torch.seed()
        run.fit(model, loader)
        assert len(run.train_dataloader) == model.length == len(loader) // ranks
        seen[name] = model.seen
    return seen


@scenario
def unshared(ranks):
    model = Recording()
    trainer(ranks, max_epochs=1, use_distributed_sampler=False).fit(model, DataLoader(range(6)))
    return model.seen


@scenario
def uneven_streams(ranks):
    class Stream(IterableDataset):
        def __len__(self):
            return 100

        def __iter__(self):
            return iter(range(2 + model.global_rank))

    model = Recording()
    trainer(ranks).fit(model, DataLoader(Stream()))
    return model.seen, model.state_dict()


@scenario
def resumed(ranks):
    def fit(name, **settings):
        model = Recording()
        run = trainer(ranks, id=f"{name}_{ranks}", enable_checkpointing=True, **settings)
        run.fit(model, DataLoader(range(48), 2, shuffle=True, num_workers=1), ckpt_path="last")
        return model.seen, model.state_dict()

    before, _ = fit("broken", seed=1, max_steps=3)
    after, state = fit("broken", seed=2)
    return {"broken": (before + after, state), "whole": fit("whole", seed=1)}


if __name__ == "__main__":
    faulthandler.dump_traceback_later(200)  # Shows where each rank is, should they hang.
    count = int(sys.argv[1])
    results = {name: function(count) for name, function in SCENARIOS.items()}
    torch.save(results, f"rank_{nt.utilities.rank_zero_only.rank}.pt")
