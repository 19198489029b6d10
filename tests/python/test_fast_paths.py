"""Each fast path gives the plain loop's result, and stands aside when it might not."""

import cProfile
import functools
import warnings

import pytest
import torch
from torch.optim import SGD, Adam, AdamW
from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.utils.data import DataLoader, Subset, TensorDataset, WeightedRandomSampler

import nshtrainer as nt
from models import NO_FILES, Model, dataset, loader, with_hooks


def both_ways(make_model, make_loader=lambda: loader(shuffle=True)):
    """Trains with us and in a plain loop, checks that they agree, and returns our trainer."""
    torch.manual_seed(0)
    ours = make_model()
    trainer = nt.Trainer(max_epochs=3, limit_val_batches=0, **NO_FILES)
    trainer.fit(ours, make_loader())

    torch.manual_seed(0)
    plain, batches, seen = make_model(), make_loader(), []
    optimizer = plain.configure_optimizers()
    for _ in range(3):
        for batch in batches:
            seen.append(batch)
            optimizer.zero_grad()
            plain.loss(batch).backward()
            optimizer.step()

    assert [type(batch) for batch in ours.batches] == [type(batch) for batch in seen]
    torch.testing.assert_close(ours.batches, seen, rtol=0, atol=0, check_stride=True)
    torch.testing.assert_close(ours.state_dict(), plain.state_dict())
    torch.testing.assert_close(
        trainer.optimizers[0].state_dict()["state"], optimizer.state_dict()["state"]
    )
    return trainer


def python_calls(action):
    """The names of the Python functions that `action` calls."""
    with cProfile.Profile() as profile:
        action()
    return {getattr(entry.code, "co_name", None) for entry in profile.getstats()}


def fit(model, batches=None, **options):
    nt.Trainer(max_epochs=1, limit_val_batches=0, **NO_FILES, **options).fit(
        model, batches or loader()
    )


@pytest.mark.parametrize("fast", [True, False])
def test_one_setting_decides_whether_python_steps_and_collates(fast):
    calls = python_calls(lambda: fit(Model(), fast_paths=fast))
    assert ("adam" in calls, "default_collate" in calls) == (not fast, not fast)


@pytest.mark.parametrize(
    "make",
    [
        functools.partial(AdamW, lr=0.01, amsgrad=True),
        functools.partial(Adam, lr=0.01, weight_decay=0.1, maximize=True),
        functools.partial(SGD, lr=0.01),
        functools.partial(SGD, lr=0.01, momentum=0.9, nesterov=True),
        lambda p: AdamW([{"params": next(p), "lr": 0.1, "name": "first"}, {"params": p}]),
    ],
)
def test_stock_optimizers_end_where_the_plain_loop_does(make):
    both_ways(lambda: Model(make))


@pytest.mark.parametrize(
    "options",
    [{"foreach": False}, {"foreach": True}, {"fused": True}, {"lr": torch.tensor(0.01)}],
    ids=str,
)
def test_explicit_optimizer_options_are_left_to_torch(options):
    assert "adam" in python_calls(lambda: fit(Model(lambda p: AdamW(p, **options))))


@pytest.mark.filterwarnings("ignore:optimizer contains a parameter group with duplicate")
def test_a_parameter_that_is_listed_twice_is_stepped_as_torch_does():
    both_ways(lambda: Model(lambda parameters: Adam(list(parameters) * 2, 0.01)))


def test_half_precision_parameters_are_left_to_torch():
    assert "adam" in python_calls(lambda: fit(Model(), precision="bf16-true"))


def test_a_subclasss_step_is_called():
    class Doubling(SGD):
        def step(self, closure=None):
            super().step(closure)
            super().step()

    both_ways(lambda: Model(lambda p: Doubling(p, 0.01)))


@pytest.mark.parametrize(
    "kind", ["own hook", "global hook", "wrapper", "wrapper on a scheduler's", "class patch"]
)
def test_step_hooks_and_wrappers_are_called(kind, monkeypatch, request):
    calls = []

    def counting(step):
        @functools.wraps(step)
        def wrapper(*args, **kwargs):
            calls.append(1)
            return step(*args, **kwargs)

        return wrapper

    def make(parameters):
        optimizer = AdamW(parameters)
        if kind == "own hook":
            optimizer.register_step_pre_hook(lambda *_: calls.append(1))
        elif kind == "global hook":
            request.addfinalizer(
                register_optimizer_step_post_hook(lambda *_: calls.append(1)).remove
            )
        elif kind == "class patch":
            monkeypatch.setattr(AdamW, "step", counting(AdamW.step))
        else:
            if kind != "wrapper":
                torch.optim.lr_scheduler.StepLR(optimizer, 1)
            optimizer.step = counting(optimizer.step)
        return optimizer

    fit(Model(make))
    assert len(calls) == 5


def test_a_scheduler_keeps_the_fast_path_and_sees_the_step():
    def make(parameters):
        optimizer = AdamW(parameters)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1)]

    with warnings.catch_warnings():
        warnings.filterwarnings("error", message=".*lr_scheduler.*")
        assert "adam" not in python_calls(lambda: fit(Model(make)))


def test_groups_and_state_are_read_again_at_each_step():
    def loss(self, batch):
        self.steps = getattr(self, "steps", 0) + 1
        if self.steps == 4:
            self.optimizer.add_param_group({"params": self.net[3].parameters(), "lr": 0.1})
        if self.steps == 8:
            self.optimizer.state.clear()
        return Model.loss(self, batch)

    def configure_optimizers(self):
        self.optimizer = AdamW(self.net[0].parameters())
        return self.optimizer

    def make():
        model = with_hooks(loss=loss, configure_optimizers=configure_optimizers)
        model.net[3].register_forward_hook(lambda layer, *_: layer.zero_grad())
        return model

    both_ways(make)


class Shifted(TensorDataset):
    def __getitem__(self, index):
        x, y = super().__getitem__(index)
        return x + 1, y


class Reversed(DataLoader):
    def __iter__(self):
        return reversed(list(super().__iter__()))


LOADERS = {
    "short last batch": lambda: loader(22, shuffle=True),
    "drop_last": lambda: loader(22, shuffle=True, drop_last=True),
    "own generator": lambda: loader(shuffle=True, generator=torch.Generator().manual_seed(1)),
    "nested subsets": lambda: DataLoader(
        Subset(Subset(dataset(), torch.arange(3, 17)), [-1, 4, 2, 0, 9]), 2, shuffle=True
    ),
    "weighted sampler": lambda: loader(sampler=WeightedRandomSampler(torch.arange(20.0), 12)),
    "batch sampler": lambda: DataLoader(dataset(), batch_sampler=[[3, -1], [0, 1, 2]]),
    "lists as indices": lambda: DataLoader(dataset(), sampler=[[0, 1], [2, 3]]),
    "vectors as indices": lambda: DataLoader(dataset(), 2, sampler=torch.arange(4).view(4, 1)),
    "transposed": lambda: DataLoader(
        TensorDataset(dataset().tensors[0].t().contiguous().t(), dataset().tensors[1]), 4
    ),
    "own collate": lambda: loader(
        collate_fn=lambda rows: tuple(map(torch.stack, zip(*rows[::-1], strict=True)))
    ),
    "no batching": lambda: DataLoader(
        TensorDataset(torch.randn(3, 2, 4), torch.randn(3, 2, 1)), None, True
    ),
    "dataset subclass": lambda: DataLoader(Shifted(*dataset().tensors), 4),
    "loader subclass": lambda: Reversed(dataset(), 4),
    "workers": lambda: loader(8, shuffle=True, num_workers=1),
}


@pytest.mark.parametrize("name", LOADERS)
def test_loaders_give_the_batches_of_the_plain_loop(name):
    both_ways(Model, LOADERS[name])


def test_routed_kernels_keep_torchs_results_errors_and_threads(capfd):
    a, b, threads = torch.randn(3, 4), torch.randn(4, 2), torch.get_num_threads()

    def training_step(self, batch):
        torch.testing.assert_close(
            torch.mm(a, b), torch.einsum("ij,jk->ik", a.double(), b.double()).float()
        )
        assert torch.mm(a.long(), b.long()[:, :0]).shape == (3, 0)
        with pytest.raises(RuntimeError, match="must be a matrix"):
            torch.mm(a, b[:, 0])
        assert torch.get_num_threads() == threads

    fit(with_hooks(training_step=training_step))
    assert "Overriding" not in capfd.readouterr().err
