"""Scenarios for sharded strategies, which run one after another so that one launch serves all.

`sharded_scenarios.py STRATEGY...` saves what each gave on each of two ranks as `rank_R.pt`.
"""

import math
import sys

import torch
import torchmetrics
from torch import nn
from torch.utils.data import DataLoader, IterableDataset, TensorDataset

import nshtrainer as nt
from nshtrainer import configs

X = torch.arange(96.0).sin().view(24, 4)
DATA = TensorDataset(X, X.sum(1, keepdim=True))
LIKE_DDP, SHARDED, FSDP = {}, {}, {}


def scenario(group):
    return lambda function: group.setdefault(function.__name__, function)


def trainer(strategy, **settings):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "logger": False}
    defaults = {"max_epochs": 2, "devices": 2, "enable_checkpointing": False, **quiet}
    if strategy == "fsdp":
        strategy = nt.strategies.FSDPStrategy(auto_wrap_policy={Block})
    return nt.Trainer(strategy=strategy, **(defaults | settings))


class Block(nn.Sequential):
    def __init__(self, inputs, outputs, dropout=0.0):
        super().__init__(nn.Linear(inputs, outputs), nn.Tanh(), nn.Dropout(dropout))


class Net(nt.LightningModule):
    """Its step never calls `forward`, and the bias of its head leaves one rank an empty part."""

    def __init__(self, width=5, dropout=0.0, seed=0):
        super().__init__()
        torch.manual_seed(seed)
        self.body = nn.Sequential(Block(4, width, dropout), Block(width, width))
        self.head = nn.Linear(width, 1)
        self.gain = nn.Parameter(torch.ones(1))

    def errors(self, batch):
        return (self.head(self.body(batch[0])) * self.gain - batch[1]).square()

    def training_step(self, batch, batch_idx):
        return self.errors(batch).mean()

    def configure_optimizers(self):
        groups = [{"params": [*self.body.parameters(), self.gain]}]
        groups.append({"params": self.head.parameters(), "lr": 0.05})
        optimizer = torch.optim.SGD(groups, 0.1, momentum=0.9)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.5)]


class AdamNet(Net):
    def configure_optimizers(self):
        optimizer = torch.optim.AdamW(self.parameters(), 0.01)
        schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.9)
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]


def saved(run, name="saved.ckpt"):
    run.save_checkpoint(name)
    checkpoint = torch.load(name)
    run.strategy.barrier()
    return {
        "weights": checkpoint["state_dict"],
        "optimizer": checkpoint["optimizer_states"][0]["state"],
        "metrics": {name: float(value) for name, value in run.callback_metrics.items()},
    }


def fitted(strategy, model, validation=None, **settings):
    run = trainer(strategy, **settings)
    run.fit(model, DataLoader(DATA, 3), validation)
    return saved(run)


@scenario(LIKE_DDP)
def ranks_that_start_apart(strategy):
    return fitted(strategy, AdamNet(seed=nt.utilities.rank_zero_only.rank))


@scenario(LIKE_DDP)
def accumulated_and_clipped(strategy):
    norms = {"log_grad_norm": True, "log_param_norm": "inf", "log_grad_norm_per_param": 1.0}
    return fitted(
        strategy,
        Net(),
        accumulate_grad_batches=3,
        gradient_clip_val=0.3,
        log_norms=configs.NormLoggingCallbackConfig(**norms),
        callbacks=[configs.FiniteChecksCallbackConfig()],
    )


@scenario(LIKE_DDP)
def weighted_by_tokens(strategy):
    class Weighted(Net):
        def training_step(self, batch, batch_idx):
            kept = 1 + (batch_idx + self.global_rank) % 3
            return {"loss": self.errors(batch)[:kept].mean(), "loss_weight": kept}

    clipping = {"gradient_clip_val": 0.5, "gradient_clip_algorithm": "value"}
    return fitted(strategy, Weighted(), accumulate_grad_batches=2, **clipping)


@scenario(LIKE_DDP)
def large_gradient_skipped(strategy):
    class Spiking(Net):
        def training_step(self, batch, batch_idx):
            return self.errors(batch).mean() * (1e4 if batch_idx == 1 else 1)

    skipping = configs.GradientSkippingCallbackConfig(threshold=100, start_after_n_steps=0)
    return fitted(strategy, Spiking(), callbacks=[skipping], max_epochs=1)


@scenario(LIKE_DDP)
def tied_frozen_and_shared(strategy):
    class Tied(Net):
        def __init__(self):
            super().__init__(width=4)
            self.body[1][0].weight = self.body[0][0].weight
            self.body[1][0].bias.requires_grad_(False)
            self.shared_parameters = [(self.body[0][0].weight, 2)]

    sharing = configs.SharedParametersCallbackConfig()
    return fitted(strategy, Tied(), shared_parameters=sharing, max_epochs=1)


class Scoring(Net):
    def __init__(self):
        super().__init__()
        self.body.append(nn.BatchNorm1d(5))
        self.count = torchmetrics.SumMetric()

    def validation_step(self, batch, batch_idx, dataloader_idx=0):
        self.log("error", self.errors(batch).mean())
        self.count.update(len(batch[0]))

    def on_validation_epoch_end(self):
        self.log("count", self.count.compute())
        self.count.reset()


@scenario(LIKE_DDP)
def uneven_evaluation(strategy):
    class Stream(IterableDataset):
        def __iter__(self):
            return (DATA[i] for i in range(1 + 2 * model.global_rank))

    model = Scoring()
    loaders = [DataLoader(TensorDataset(*DATA[:5]), 2), DataLoader(Stream())]
    run = trainer(strategy, val_check_interval=3, accumulate_grad_batches=2)
    run.fit(model, DataLoader(DATA, 3), loaders)
    during = saved(run)
    model.head.bias.detach().zero_()
    return during, run.validate(model, loaders, ckpt_path="saved.ckpt", verbose=False)


@scenario(LIKE_DDP)
def under_autocast(strategy):
    return fitted(strategy, Net(), precision="bf16-mixed", max_steps=1)


@scenario(LIKE_DDP)
def fitted_twice(strategy):
    model = Net()
    fitted(strategy, model, max_epochs=1)
    return fitted(strategy, model, max_epochs=1)


def broken_and_whole(strategy, name, **settings):
    def fit(run_id, seed, **more):
        run = trainer(strategy, id=run_id, seed=seed, enable_checkpointing=True, **settings, **more)
        run.fit(AdamNet(dropout=0.2, seed=seed), DataLoader(DATA, 3, True), ckpt_path="last")
        return saved(run)

    fit(f"broken_{name}", 1, max_steps=3)
    return fit(f"broken_{name}", 2), fit(f"whole_{name}", 1)


@scenario(SHARDED)
def resumed(strategy):
    return broken_and_whole(strategy, strategy)


@scenario(SHARDED)
def resumed_in_bfloat16(strategy):
    plugin = (
        configs.FSDPPrecisionPluginConfig if strategy == "fsdp" else configs.DeepSpeedPluginConfig
    )
    return broken_and_whole(strategy, f"{strategy}_16", plugins=[plugin(precision="bf16-true")])


@scenario(SHARDED)
def resumed_inside_a_window(strategy):
    class Saving(Net):
        def on_train_batch_end(self, outputs, batch, batch_idx):
            if batch_idx == 0:
                self.trainer.save_checkpoint("window.ckpt")

    for path in (None, "window.ckpt"):
        run = trainer(strategy, max_epochs=1, accumulate_grad_batches=2)
        run.fit(Saving(), DataLoader(DATA, 3), ckpt_path=path)
    return run.global_step


@scenario(SHARDED)
def passed_between_strategies(strategy):
    """The test takes the last epoch on one rank."""
    path = None
    for epochs, name in enumerate(("ddp", strategy), 1):
        run = trainer(name, max_epochs=epochs)
        run.fit(AdamNet(), DataLoader(DATA, 3), ckpt_path=path)
        run.save_checkpoint(path := f"after_{name}.ckpt")
    return path


@scenario(SHARDED)
def shares_held(strategy):
    def elements(tensors):
        parts = [t.to_local() if hasattr(t, "to_local") else t for t in tensors if t is not None]
        return sum(part.numel() for part in parts)

    class Measured(AdamNet):
        def on_before_optimizer_step(self, optimizer):
            sharder = self.trainer._native.sharder
            stepped = optimizer if strategy == "fsdp" else sharder._engine.zero.optimizer
            held["weights"] = elements(getattr(p, "ds_tensor", p) for p in self.parameters())
            held["gradients"] = elements(sharder.own_gradient(p) for p in self.parameters())
            held["optimizer"] = elements(state["exp_avg"] for state in stepped.state.values())

    held, model = {}, Measured(width=64)
    whole = elements(model.parameters())
    trainer(strategy, max_steps=2).fit(model, DataLoader(DATA, 3))
    return {name: count / whole for name, count in held.items()}


@scenario(FSDP)
def sharded_in_configure_model(strategy):
    class Own(Net):
        def configure_model(self):
            from torch.distributed.fsdp import fully_shard

            self.head = nn.Linear(5, 1)
            if strategy != "ddp":
                fully_shard(self.body[0])
                fully_shard(self.head)

    return fitted(strategy, Own(seed=nt.utilities.rank_zero_only.rank), seed=3)


@scenario(FSDP)
def gathered_in_another_type(strategy):
    class Wide(Net):
        def training_step(self, batch, batch_idx):
            assert strategy == "ddp" or self.gain.dtype == batch[0].dtype == torch.float64
            return super().training_step(batch, batch_idx)

    if strategy != "ddp":
        types = {"param_dtype": {"name": "float64"}, "reduce_dtype": {"name": "float32"}}
        strategy = configs.FSDPStrategyConfig(wrap_classes=["Block"], **types)
    return fitted(strategy, Wide(), max_epochs=1)


@scenario(FSDP)
def offloaded(strategy):
    return fitted(strategy.replace("fsdp", "fsdp_cpu_offload"), Net(), gradient_clip_val=0.3)


@scenario(FSDP)
def wrapped_by_size_and_kept_whole(strategy):
    if strategy != "ddp":
        strategy = configs.FSDPStrategyConfig(min_num_params=7, reshard_after_forward=False)
    return fitted(strategy, Scoring(), DataLoader(TensorDataset(*DATA[:5]), 2))


@scenario(FSDP)
def branches_and_skipped_batches(strategy):
    class Branching(Net):
        def __init__(self):
            super().__init__()
            self.shifts = nn.ParameterList([torch.zeros(2), torch.zeros(2)])

        def training_step(self, batch, batch_idx):
            loss = self.errors(batch).mean() * (1 + self.shifts[self.global_rank]).sum() / 2
            return None if batch_idx == 1 else loss

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.01)

    return fitted(strategy, Branching(), accumulate_grad_batches=2)


@scenario(FSDP)
def overflow_in_one_part(strategy):
    class Overflowing(Net):
        def training_step(self, batch, batch_idx):
            loss = self.errors(batch).float().mean()
            return loss + self.gain.sum() * 1e38 if batch_idx == 2 else loss / 1000

    plugin = configs.MixedPrecisionPluginConfig(precision="16-mixed", device="cpu")
    return fitted(strategy, Overflowing(), plugins=[plugin], max_epochs=1)


@scenario(FSDP)
def diverged_in_one_part(strategy):
    class Diverging(Net):
        def on_train_epoch_end(self):
            if self.current_epoch == 1:
                bias = self.body[0][0].bias.detach()
                if strategy == "ddp" or self.global_rank == 1:
                    (bias if strategy == "ddp" else bias.to_local())[-1] = math.nan

    run = trainer(strategy, id=f"diverged_{strategy}", enable_checkpointing=True)
    run.fit(Diverging(), DataLoader(DATA, 3))
    run.strategy.barrier()
    run.predict(Predicting(), DataLoader(X[:3]), ckpt_path="last")
    return torch.load(run.ckpt_path)["state_dict"]


class Predicting(Net):
    def predict_step(self, batch, batch_idx):
        return self.head(self.body(batch))


def failure(strategy):
    """This comes last, since the ranks do not meet again."""

    class Skipping(Net):
        def training_step(self, batch, batch_idx):
            loss = self.errors(batch).mean()
            return None if self.global_rank == 1 and batch_idx == 1 else loss

    saver = configs.OnExceptionCheckpointCallbackConfig(dirpath="after_failure")
    run = trainer(strategy, callbacks=[saver], enable_checkpointing=True)
    run.fit(Skipping(), DataLoader(DATA, 3))


if __name__ == "__main__":
    strategies = sys.argv[1:]
    compared = LIKE_DDP | (FSDP if strategies == ["fsdp"] else {})
    results = {}
    for name in ("ddp", *strategies):
        for key, function in (compared if name == "ddp" else compared | SHARDED).items():
            results[name, key] = function(name)
    torch.save(results, f"rank_{nt.utilities.rank_zero_only.rank}.pt")
    torch.distributed.barrier()
    failure(strategies[0])
