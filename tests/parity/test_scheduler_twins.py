"""The schedulers of both front ends, beside their twins in torch."""

import io
import math
import random
from types import SimpleNamespace

import pytest
import torch
from torch.optim import lr_scheduler as stock

from nshtrainer import _native
from nshtrainer.lr_scheduler import lr_scheduler_registry

UPDATES_PER_EPOCH = 10
RATES = [0.1, 0.02]


def steps(count):
    return {"kind": "steps", "value": count}


def epochs(count):
    return {"kind": "epochs", "value": count}


def warmup_cosine(optimizer):
    warmup = stock.LinearLR(optimizer, 0.1, total_iters=9)
    return stock.SequentialLR(optimizer, [warmup, stock.CosineAnnealingLR(optimizer, 60)], [10])


def warmup_stable_decay(optimizer, decay):
    warmup = stock.LinearLR(optimizer, 0.1, total_iters=10)
    return stock.SequentialLR(optimizer, [warmup, decay(optimizer)], [70])


def one_cycle(**options):
    config = {"name": "one_cycle", "max_duration": steps(101), **options}
    return config, lambda optimizer: stock.OneCycleLR(optimizer, RATES, 101, **options)


def plateau(mode, **options):
    options = {"patience": 2, "factor": 0.5, **options}
    config = {"name": "reduce_lr_on_plateau", "metric": {"monitor": "m", "mode": mode}, **options}
    return config, lambda optimizer: stock.ReduceLROnPlateau(optimizer, mode, **options)


WARMUP = {"warmup_duration": epochs(1), "warmup_start_lr_factor": 0.1}
STABLE = {"name": "warmup_stable_decay", "decay_duration": steps(30), "max_duration": epochs(10)}
CASES = {
    "step": ({"name": "step", "step_size": epochs(0.7)}, lambda o: stock.StepLR(o, 7)),
    "multi_step": (
        {"name": "multi_step", "milestones": [epochs(6), steps(5), steps(5)], "gamma": 0.5},
        lambda o: stock.MultiStepLR(o, [5, 5, 60], 0.5),
    ),
    "exponential": (
        {"name": "exponential", "gamma": 0.5},
        lambda o: stock.ExponentialLR(o, 0.5**0.1),
    ),
    "linear": (
        {"name": "linear", "duration": steps(80), "start_factor": 0.9, "end_factor": 0.2},
        lambda o: stock.LinearLR(o, 0.9, 0.2, 80),
    ),
    "cosine": (
        {"name": "cosine_annealing", "duration": steps(45), "eta_min": 0.001},
        lambda o: stock.CosineAnnealingLR(o, 45, 0.001),
    ),
    "one_cycle": one_cycle(),
    "one_cycle_linear": one_cycle(anneal_strategy="linear", pct_start=0.1, cycle_momentum=False),
    "one_cycle_three": one_cycle(
        three_phase=True, base_momentum=0.5, max_momentum=0.8, div_factor=5.0, final_div_factor=3.0
    ),
    "plateau_min": plateau("min", threshold=0.05, cooldown=3),
    "plateau_max": plateau("max", threshold=0.05, min_lr=[0.01, 0.001]),
    "plateau_min_abs": plateau("min", threshold=0.3, threshold_mode="abs", eps=0.002),
    "plateau_max_abs": plateau("max", threshold=0.3, threshold_mode="abs", min_lr=0.001),
}
# Torch has these only as sequences of schedulers, whose state has another layout.
SEQUENCES = {
    "warmup_cosine": (
        {
            "name": "linear_warmup_cosine_decay",
            "max_duration": steps(70),
            "annealing": True,
            **WARMUP,
        },
        warmup_cosine,
    ),
    "stable_linear": (
        {**STABLE, **WARMUP, "min_lr_factor": 0.2},
        lambda o: warmup_stable_decay(o, lambda o: stock.LinearLR(o, 1, 0.2, 30)),
    ),
    "stable_cosine": (
        {**STABLE, **WARMUP, "decay_strategy": "cos"},
        lambda o: warmup_stable_decay(o, lambda o: stock.CosineAnnealingLR(o, 30)),
    ),
}
ALL = CASES | SEQUENCES


class Side:
    """An optimizer and its schedulers, from C++, from our Python package, or from torch."""

    def __init__(self, side, *cases, optimizer="AdamW"):
        groups = [{"params": [torch.zeros(1, requires_grad=True)], "lr": lr} for lr in RATES]
        self.watches = [case.startswith("plateau") for case in cases]
        if side == "cpp":
            self.optimizer = _native.NativeOptimizer({"name": optimizer.lower(), "lr": 1}, groups)
        else:
            self.optimizer = getattr(torch.optim, optimizer)(groups)
        self.schedulers = [self.create(side, *ALL[case]) for case in cases]

    def create(self, side, config, twin):
        if side == "cpp":
            return _native.NativeScheduler(config, self.optimizer, UPDATES_PER_EPOCH)
        if side == "torch":
            return twin(self.optimizer)
        module = SimpleNamespace(trainer=SimpleNamespace(updates_per_epoch=UPDATES_PER_EPOCH))
        config = lr_scheduler_registry.construct(config)
        return config.create_scheduler(self.optimizer, module)["scheduler"]

    def run(self, first, last):
        """The rates and momenta of each step."""
        seen = []
        for step in range(first, last):
            for group in self.optimizer.state_dict()["param_groups"]:
                seen += [group["lr"], group["betas"][0] if "betas" in group else group["momentum"]]
            self.optimizer.step()
            for scheduler, watches in zip(self.schedulers, self.watches, strict=True):
                scheduler.step(*[metric_at(step)] * watches)
        return seen

    def resume_from(self, other):
        file = io.BytesIO()
        torch.save([part.state_dict() for part in [other.optimizer, *other.schedulers]], file)
        states = torch.load(io.BytesIO(file.getvalue()))
        for part, state in zip([self.optimizer, *self.schedulers], states, strict=True):
            part.load_state_dict(state)


def metric_at(step):
    swing = step / 20 * math.sin(step / 6)
    return math.nan if step == 20 else 5 + swing + random.Random(step).random()


def near(rates):
    return pytest.approx(rates, rel=1e-9, abs=1e-15)


def test_every_scheduler_has_a_case():
    tested = {lr_scheduler_registry.classes[config["name"]].__name__ for config, _ in ALL.values()}
    assert tested == set(_native.config.registered_names()["lr_scheduler"])


@pytest.mark.parametrize("side", ["cpp", "python"])
@pytest.mark.parametrize("optimizer", ["AdamW", "SGD"])
@pytest.mark.parametrize("case", ALL)
def test_follows_its_twin_for_100_steps(case, optimizer, side):
    expected = Side("torch", case, optimizer=optimizer).run(0, 100)
    assert len(set(expected[::4])) > 2
    assert Side(side, case, optimizer=optimizer).run(0, 100) == near(expected)


@pytest.mark.parametrize(("saver", "loader"), [("cpp", "python"), ("python", "cpp")])
@pytest.mark.parametrize("case", ALL)
def test_resumes_exactly_in_the_other_front_end(case, saver, loader):
    for stop in (0, 23, 57):
        first, second = Side(saver, case), Side(loader, case)
        first.run(0, stop)
        second.resume_from(first)
        assert second.run(stop, 100) == first.run(stop, 100)


@pytest.mark.parametrize("loader", ["cpp", "python"])
@pytest.mark.parametrize("case", CASES)
def test_resumes_from_its_twin(case, loader):
    first, second = Side("torch", case), Side(loader, case)
    first.run(0, 37)
    second.resume_from(first)
    assert second.run(37, 100) == near(first.run(37, 100))


@pytest.mark.parametrize(("saver", "loader"), [("cpp", "python"), ("python", "cpp")])
def test_schedulers_on_one_optimizer_multiply_as_torchs_do(saver, loader):
    cases = ("linear", "exponential", "plateau_min")
    first, second = Side(saver, *cases), Side(loader, *cases)
    rates = first.run(0, 50)
    second.resume_from(first)
    assert rates + second.run(50, 100) == near(Side("torch", *cases).run(0, 100))
