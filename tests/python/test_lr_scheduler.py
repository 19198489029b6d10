import copy
import pickle
from types import SimpleNamespace
from typing import Literal

import pydantic
import pytest
import torch

from nshtrainer.lr_scheduler import (
    LinearWarmupCosineAnnealingLR,
    LinearWarmupCosineDecayLRSchedulerConfig,
    LRSchedulerConfig,
    LRSchedulerConfigBase,
    OneCycleLRConfig,
    ReduceLROnPlateauConfig,
    StepLRConfig,
)
from nshtrainer.metrics import MetricConfig
from nshtrainer.util.config.duration import DurationConfig, EpochsConfig, StepsConfig

WARMUP_COSINE = [0, 0.5, 1, 1, 0.8536, 0.5, 0.1464, 0, 0.1464, 0.5, 0.8536, 1]


def sgd(lr=1.0):
    return torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr)


def module(updates_per_epoch=None, primary_metric=None):
    hparams = SimpleNamespace(primary_metric=primary_metric)
    trainer = SimpleNamespace(updates_per_epoch=updates_per_epoch, hparams=hparams)
    return SimpleNamespace(trainer=trainer)


def rates(scheduler, count):
    seen = []
    for _ in range(count):
        seen.append(float(scheduler.optimizer.param_groups[0]["lr"]))
        scheduler.optimizer.step()
        scheduler.step()
    return pytest.approx(seen, abs=1e-4)


@pytest.mark.parametrize("lr", [1.0, torch.tensor(1.0)])
def test_warmup_cosine_works_as_a_plain_torch_scheduler(lr):
    assert rates(LinearWarmupCosineAnnealingLR(sgd(lr), 3, 7), 12) == WARMUP_COSINE


def test_warmup_cosine_starts_from_a_given_step():
    optimizer = sgd()
    optimizer.param_groups[0]["initial_lr"] = 1.0
    scheduler = LinearWarmupCosineAnnealingLR(optimizer, 3, 7, last_epoch=4)
    assert rates(scheduler, 7) == WARMUP_COSINE[5:]


@pytest.mark.parametrize("total", [3, 4])
def test_warmup_cosine_refuses_to_anneal_with_no_time_to_decay(total):
    with pytest.raises(ValueError, match="must be longer than warmup_duration"):
        LinearWarmupCosineAnnealingLR(sgd(), 4, total)


def test_warmup_cosine_runs_between_its_two_factors():
    config = LinearWarmupCosineDecayLRSchedulerConfig(
        warmup_duration=StepsConfig(value=3),
        max_duration=StepsConfig(value=5),
        warmup_start_lr_factor=0.4,
        min_lr_factor=0.2,
    )
    scheduler = config.create_scheduler(sgd(), None)["scheduler"]
    assert rates(scheduler, 7) == [0.4, 0.7, 1, 1, 0.6, 0.2, 0.2]


def test_only_epochs_need_the_loaders_length():
    config = LinearWarmupCosineDecayLRSchedulerConfig(
        warmup_duration=StepsConfig(value=3), max_duration=StepsConfig(value=7)
    )
    created = config.create_scheduler(sgd(), None)
    assert created["interval"] == "step"
    assert rates(created["scheduler"], 10) == [*WARMUP_COSINE[:8], 0, 0]
    for in_epochs in (
        config.model_copy(update={"max_duration": EpochsConfig(value=2)}),
        StepLRConfig(step_size=EpochsConfig(value=1)),
    ):
        with pytest.raises(ValueError, match="has no length"):
            in_epochs.create_scheduler(sgd(), module())


def test_an_outside_change_to_the_rate_carries_forward():
    scheduler = LinearWarmupCosineAnnealingLR(sgd(), 3, 7)
    rates(scheduler, 2)
    scheduler.optimizer.param_groups[0]["lr"] *= 0.5
    assert rates(scheduler, 10) == [rate / 2 for rate in WARMUP_COSINE[2:]]


def test_a_curve_follows_another_scheduler_in_a_sequence():
    optimizer = sgd()
    first = torch.optim.lr_scheduler.ConstantLR(optimizer, 0.25, 5)
    second = LinearWarmupCosineAnnealingLR(optimizer, 3, 7)
    sequence = torch.optim.lr_scheduler.SequentialLR(optimizer, [first, second], [2])
    assert rates(sequence, 14) == [0.25, 0.25, *WARMUP_COSINE]


@pytest.mark.filterwarnings("ignore:.*optimizer.step")
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_scheduler_can_be_copied(clone):
    config = StepLRConfig(step_size=EpochsConfig(value=1))
    scheduler = config.create_scheduler(sgd(), module(2))["scheduler"]
    rates(scheduler, 1)
    assert rates(clone(scheduler), 4) == [1, 0.1, 0.1, 0.01]


@pytest.mark.parametrize("first", ["warmup", "cycle"])
def test_one_cycle_peaks_at_the_optimizers_rate_whatever_scheduler_came_first(first):
    optimizer = sgd()
    config = OneCycleLRConfig(
        max_duration=StepsConfig(value=4), pct_start=0.5, div_factor=2, final_div_factor=5
    )
    if first == "warmup":
        torch.optim.lr_scheduler.ConstantLR(optimizer, 1.0)
    else:
        config.create_scheduler(optimizer, None)
    assert rates(config.create_scheduler(optimizer, None)["scheduler"], 4) == [0.5, 1, 0.55, 0.1]


def test_one_cycle_needs_a_momentum_to_cycle():
    adagrad = torch.optim.Adagrad([torch.zeros(1)])
    with pytest.raises(ValueError, match="set cycle_momentum"):
        OneCycleLRConfig(max_duration=StepsConfig(value=9)).create_scheduler(adagrad, None)


def test_plateau_watches_the_primary_metric_by_default():
    config = ReduceLROnPlateauConfig(
        patience=EpochsConfig(value=2.9), cooldown=EpochsConfig(value=1.5), factor=0.5
    )
    primary = MetricConfig(monitor="val/acc", mode="max")
    created = config.create_scheduler(sgd(), module(primary_metric=primary))
    scheduler = created.pop("scheduler")
    assert created == {"interval": "epoch", "monitor": "val/acc"}
    assert type(scheduler) is torch.optim.lr_scheduler.ReduceLROnPlateau
    assert (scheduler.mode, scheduler.patience, scheduler.cooldown) == ("max", 2, 1)
    with pytest.raises(AssertionError, match="primary_metric"):
        config.create_scheduler(sgd(), module())


def test_metadata_fills_only_what_a_users_config_leaves_unset():
    class Mine(LRSchedulerConfigBase):
        name: Literal["mine"] = "mine"

        def metadata(self):
            return {"interval": "epoch", "frequency": 2}

        def create_scheduler_impl(self, optimizer, lightning_module):
            return {"scheduler": "built", "interval": "step"}

    created = Mine().create_scheduler(sgd(), None)
    assert created == {"scheduler": "built", "interval": "step", "frequency": 2}


def test_configs_nest_in_a_users_model():
    class Hparams(pydantic.BaseModel):
        scheduler: LRSchedulerConfig | None = None
        pause: DurationConfig

    hparams = Hparams(
        scheduler=StepLRConfig(step_size=EpochsConfig(value=3)), pause=EpochsConfig(value=0.25)
    )
    loaded = Hparams.model_validate_json(hparams.model_dump_json())
    assert loaded == hparams
    assert loaded.pause.to_steps(10) == StepsConfig(value=3) == StepsConfig(value=3).to_steps(7)


def test_a_duration_must_say_its_kind():
    with pytest.raises(pydantic.ValidationError, match=r"step_size\.kind"):
        StepLRConfig(step_size={"value": 3})
