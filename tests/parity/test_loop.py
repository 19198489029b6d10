import dataclasses
import random

import pytest
import torch
import torchmetrics
from torch import nn
from torch.optim.lr_scheduler import LambdaLR, ReduceLROnPlateau, StepLR
from torch.utils.data import DataLoader, IterableDataset

from twins import assert_same, classifier, loader


def test_every_entry_point():
    def script(trainer, module):
        trainer.fit(module, loader(shuffle=True), loader(10, seed=1))
        return [
            trainer.validate(module, loader(10, seed=1), verbose=False),
            trainer.test(module, loader(10, seed=2), verbose=False),
            trainer.predict(module, loader(10, seed=3)),
        ]

    assert len(assert_same(script=script).rows) > 10


def test_torchmetrics():
    def make(L):
        class Module(classifier(L)):
            def __init__(self):
                super().__init__()
                self.accuracy = torchmetrics.Accuracy("multiclass", num_classes=2)
                options = {"task": "multiclass", "num_classes": 2, "average": "macro"}
                scores = [torchmetrics.F1Score(**options), torchmetrics.Recall(**options)]
                self.scores = torchmetrics.MetricCollection(scores, prefix="val_")

            def training_step(self, batch, batch_idx):
                logits = self.net(batch[0])
                self.accuracy(logits, batch[1])
                self.log("accuracy", self.accuracy, on_epoch=True)
                return nn.functional.cross_entropy(logits, batch[1])

            def validation_step(self, batch, batch_idx):
                self.scores.update(self.net(batch[0]), batch[1])
                self.log_dict(self.scores)

        return Module

    assert "val_MulticlassRecall" in assert_same(make).seen[-1]


def test_gan_with_manual_optimization():
    def make(L):
        class Gan(L.LightningModule):
            def __init__(self):
                super().__init__()
                self.automatic_optimization = False
                self.generator, self.critic = nn.Linear(3, 6), nn.Linear(6, 1)

            def training_step(self, batch):
                real = batch[0]
                for optimizer, sign in zip(self.optimizers(), (-1, 1), strict=True):
                    self.toggle_optimizer(optimizer)
                    fake = self.generator(torch.randn(len(real), 3))
                    loss = sign * (self.critic(fake) - self.critic(real)).tanh().mean()
                    optimizer.zero_grad()
                    self.manual_backward(loss, retain_graph=sign > 0)
                    self.clip_gradients(optimizer, 0.1, "norm")
                    optimizer.step()
                    self.untoggle_optimizer(optimizer)
                    self.log(f"loss {sign}", loss)
                self.lr_schedulers().step()

            def configure_optimizers(self):
                both = [torch.optim.Adam(m.parameters(), 0.01) for m in self.children()]
                return both, [StepLR(both[0], 2)]

        return Gan

    record = assert_same(make, lambda trainer, module: trainer.fit(module, loader()))
    assert record.hooks[-1] == ("end", 2, 24)


def scheduled(make_scheduler, **entry):
    def make(L):
        class Module(classifier(L)):
            def configure_optimizers(self):
                optimizer = torch.optim.SGD(self.parameters(), 0.1, momentum=0.9)
                scheduler = make_scheduler(optimizer, self.trainer)
                return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, **entry}}

        return Module

    return make


def linear_decay(optimizer, trainer):
    steps = trainer.estimated_stepping_batches
    return LambdaLR(optimizer, lambda step: 1 - step / (steps + 1))


@pytest.mark.parametrize("algorithm", ["norm", "value"])
def test_accumulation_with_clipping_and_a_step_scheduler(algorithm):
    assert_same(
        scheduled(linear_decay, interval="step"),
        accumulate_grad_batches=3,
        gradient_clip_val=0.05,
        gradient_clip_algorithm=algorithm,
    )


def test_plateau_scheduler():
    make = scheduled(
        lambda o, _: ReduceLROnPlateau(o, patience=0, threshold=0.5), monitor="val_loss"
    )
    assert assert_same(make, max_epochs=4).seen[-1]["lr 0"] < 0.1


@pytest.mark.parametrize("steps", ["once", "twice", "unwrapped", "never"])
def test_optimizer_step_override(steps):
    def make(L):
        class Module(classifier(L)):
            def optimizer_step(self, epoch, batch_idx, optimizer, optimizer_closure):
                assert isinstance(optimizer, torch.optim.AdamW)
                if steps == "never":
                    optimizer_closure()
                elif steps == "unwrapped":
                    optimizer.optimizer.step(optimizer_closure)
                for _ in range({"once": 1, "twice": 2}.get(steps, 0)):
                    super().optimizer_step(epoch, batch_idx, optimizer, optimizer_closure)
                optimizer.param_groups[0]["lr"] = 0.001 * (1 + self.global_step)

        return Module

    assert_same(make)


def test_lbfgs_runs_the_closure_many_times():
    def make(L):
        class Module(classifier(L)):
            def configure_optimizers(self):
                return torch.optim.LBFGS(self.parameters(), 0.1, max_iter=3)

        return Module

    assert assert_same(make).hooks.count(("module", "training_step")) > 12


def test_a_step_that_returns_nothing():
    def make(L):
        class Module(classifier(L)):
            def training_step(self, batch, batch_idx):
                loss = super().training_step(batch, batch_idx)
                return None if batch_idx == 2 else {"loss": loss, "extra": 1}

        return Module

    assert_same(make)


class Stream(IterableDataset):
    def __iter__(self):
        return iter(loader().dataset[i] for i in range(24))


def test_iterable_dataset_with_validation_inside_the_epoch():
    def script(trainer, module):
        trainer.fit(module, DataLoader(Stream(), 4), DataLoader(Stream(), 8))

    assert_same(script=script, val_check_interval=4)


def test_several_validation_loaders():
    def script(trainer, module):
        several = [loader(10, seed=1), loader(6, seed=2)]
        trainer.fit(module, loader(), several)
        return [trainer.validate(module, several, verbose=False), trainer.predict(module, several)]

    assert "val_loss/dataloader_idx_1" in assert_same(script=script).seen[-1]


def test_dict_of_training_loaders():
    def make(L):
        class Module(classifier(L)):
            def loss(self, batch):
                return super().loss(batch["long"]) + super().loss(batch["short"])

        return Module

    loaders = {"long": loader(), "short": loader(8, seed=1, shuffle=True)}
    assert_same(make, lambda trainer, module: trainer.fit(module, loaders))


@pytest.mark.parametrize("precision", ["bf16-mixed", "bf16-true", "64-true"])
def test_precision(precision):
    # Lightning sums half-precision metrics in half precision.
    assert_same(precision=precision, tolerance=2e-2 if precision == "bf16-true" else 1e-5)


@dataclasses.dataclass
class Fields:
    x: torch.Tensor
    y: torch.Tensor


class Graph:
    def __init__(self, x, y):
        self.x, self.y, self.moved = x, y, False

    def to(self, device):
        self.moved = True
        return self


@pytest.mark.parametrize("wrap", [lambda x, y: {"x": x, "y": y}, Fields, Graph])
def test_dict_and_custom_batches(wrap):
    def make(L):
        class Module(classifier(L)):
            def loss(self, batch):
                assert getattr(batch, "moved", True)
                fields = batch if isinstance(batch, dict) else vars(batch)
                return super().loss((fields["x"], fields["y"]))

            def log(self, name, value, **options):
                super().log(name, value, batch_size=4 if wrap is Graph else None, **options)

        return Module

    def script(trainer, module):
        def collate(samples):
            return wrap(*torch.utils.data.default_collate(samples))

        trainer.fit(module, loader(collate_fn=collate), loader(10, collate_fn=collate))

    assert_same(make, script)


def test_small_transformers_model():
    import transformers

    def make(L):
        class Module(L.LightningModule):
            def __init__(self):
                super().__init__()
                config = transformers.GPT2Config(
                    vocab_size=20, n_positions=8, n_embd=8, n_layer=1, n_head=2
                )
                self.net = transformers.GPT2LMHeadModel(config)

            def training_step(self, batch, batch_idx):
                loss = self.net(**batch).loss
                self.log("loss", loss, on_epoch=True)
                return loss

            def configure_optimizers(self):
                optimizer = torch.optim.AdamW(self.parameters(), 0.01)
                steps = self.trainer.estimated_stepping_batches
                scheduler = transformers.get_linear_schedule_with_warmup(optimizer, 2, steps)
                return [optimizer], [{"scheduler": scheduler, "interval": "step"}]

        return Module

    def script(trainer, module):
        rows = [{"input_ids": row, "labels": row} for row in torch.randint(20, (8, 8))]
        trainer.fit(module, DataLoader(rows, 2, shuffle=True))

    assert_same(make, script)


def test_data_module():
    def make(L):
        class Data(L.LightningDataModule):
            def setup(self, stage):
                assert stage == "fit"
                self.loads = 0

            def train_dataloader(self):
                self.loads += 1
                # Lightning starts a reloaded loader twice, and each start draws a seed.
                return loader(8 * self.loads, generator=torch.Generator())

            def val_dataloader(self):
                return loader(10, seed=1)

        return type("Module", (classifier(L),), {"data": Data()})

    def script(trainer, module):
        trainer.fit(module, module.data)
        return module.data.loads

    assert assert_same(make, script, max_epochs=4, reload_dataloaders_every_n_epochs=2).results == 2


def test_stop_request_waits_for_the_minimum():
    def make(L):
        class Module(classifier(L)):
            def on_train_batch_end(self, outputs, batch, batch_idx):
                self.trainer.should_stop = self.global_step >= 2

        return Module

    assert assert_same(make, min_steps=9, max_epochs=5).hooks[-1] == ("end", 2, 9)


@pytest.mark.parametrize("options", [{"overfit_batches": 2}, {"inference_mode": False}])
def test_modes(options):
    assert_same(**options)


@pytest.mark.parametrize("seed", range(30))
def test_random_combinations_of_options(seed):
    pick = random.Random(seed).choice
    # Windows are whole, since Lightning divides a short one by the full size.
    batches, window = pick([(None, 1), (None, 2), (None, 3), (4, 2), (0.5, 3), (5, 1)])
    options = {
        "max_epochs": pick([1, 2, 3]),
        "max_steps": pick([-1, -1, 1, 4, 7]),
        "limit_train_batches": batches,
        "limit_val_batches": pick([None, 0, 1, 0.7]),
        "val_check_interval": pick([None, 0.5, 2, 3]),
        "check_val_every_n_epoch": pick([1, 2]),
        "num_sanity_val_steps": pick([0, 1, -1]),
        "log_every_n_steps": pick([1, 2, 3]),
        "accumulate_grad_batches": window,
        "gradient_clip_val": pick([None, 0.1]),
    }
    if isinstance(options["val_check_interval"], int) and pick([True, False]):
        options["check_val_every_n_epoch"] = None
    entry = {"interval": pick(["step", "epoch"]), "frequency": pick([1, 2])}
    assert_same(scheduled(lambda optimizer, _: StepLR(optimizer, 1, 0.9), **entry), **options)
