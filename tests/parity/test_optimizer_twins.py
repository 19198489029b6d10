"""The optimizers that a C++ program gets, beside their twins in torch.optim."""

import copy

import pytest
import torch
from torch.testing import assert_close

from nshtrainer import _native
from nshtrainer.optimizer import optimizer_registry

DECAY = {"weight_decay": 0.1}
MOMENTS = [{"betas": (0.3, 0.9)}, {"eps": 0.1}, DECAY]
DECOUPLED = {"decoupled_weight_decay": True, **DECAY}
FUSED = {"fused": True, "maximize": True, **DECAY}
VARIANTS = {
    "adamw": [*MOMENTS, {"amsgrad": True, "betas": (0.9, 0.9)}],
    "adam": [*MOMENTS, {"amsgrad": True, "betas": (0.9, 0.9)}, FUSED, {**FUSED, "amsgrad": True}],
    "sgd": [
        DECAY,
        {"momentum": 0.9, "dampening": 0.2},
        {"momentum": 0.9, "nesterov": True},
        FUSED,
        {**FUSED, "momentum": 0.9, "dampening": 0.2},
    ],
    "adafactor": [DECAY, {"eps1": 0.9}, {"eps2": 5.0}, {"beta2_decay": -0.3}, {"lr": 0.2}],
    "adadelta": [DECAY, {"rho": 0.5}, {"eps": 0.1}],
    "adagrad": [DECAY, {"lr_decay": 0.1}, {"initial_accumulator_value": 2.0}, {"eps": 0.1}, FUSED],
    "adamax": MOMENTS,
    "asgd": [DECAY, {"lambd": 0.5, "alpha": 0.5}, {"t0": 10.0}],
    "nadam": [*MOMENTS, {"momentum_decay": 0.5}, DECOUPLED],
    "radam": [*MOMENTS, DECOUPLED],
    "rmsprop": [
        DECAY,
        {"alpha": 0.8, "eps": 0.1},
        {"momentum": 0.5},
        {"centered": True},
        {"centered": True, "momentum": 0.5},
    ],
    "rprop": [{"etas": (0.8, 1.5), "step_sizes": (0.005, 0.05)}],
}
CASES = [
    pytest.param(name, options, id=f"{name}-{'-'.join(options)}")
    for name, variants in VARIANTS.items()
    for options in [{}, {"maximize": True}, *variants]
]
each_optimizer = pytest.mark.parametrize("name", VARIANTS)


class Twins:
    """Both optimizers, each over two groups of its own copy of the parameters."""

    def __init__(self, name, options=None, dtype=torch.float32, shapes=((5, 7), (19,), ())):
        torch.manual_seed(0)
        self.ours = [torch.randn(shape, dtype=dtype, requires_grad=True) for shape in shapes]
        self.theirs = copy.deepcopy(self.ours)
        self.config = {"name": name, "lr": 0.01, **(options or {})}
        self.native = self.new_native()
        self.stock = self.new_stock()

    def new_native(self):
        return _native.NativeOptimizer(self.config, self.groups(self.ours))

    def new_stock(self):
        return optimizer_registry.construct(self.config).create_optimizer(self.groups(self.theirs))

    @staticmethod
    def groups(params):
        return [{"params": params[:-1]}, {"params": params[-1:], "lr": 0.003, "name": "last"}]

    def run(self, steps, gradient=torch.randn_like):
        # Torch's fused SGD fails on a parameter whose momentum starts late.
        gaps = not {"fused", "momentum"} <= self.config.keys()
        for step in range(steps):
            for index, (ours, theirs) in enumerate(zip(self.ours, self.theirs, strict=True)):
                # One parameter starts late and falls ever further behind.
                absent = gaps and index == 1 and step % 7 == 0
                ours.grad = None if absent else gradient(ours)
                theirs.grad = None if absent else ours.grad.clone()
            self.native.step()
            self.stock.step()

    def check(self, tolerance):
        close = {"rtol": tolerance, "atol": tolerance, "equal_nan": True}
        assert_close(self.ours, self.theirs, **close)
        ours, theirs = self.native.state_dict(), self.stock.state_dict()
        assert ours["param_groups"] == theirs["param_groups"]
        assert_close(ours["state"], theirs["state"], **close)


def test_every_optimizer_and_field_has_a_case():
    classes = _native.config.registered_names()["optimizer"]
    assert set(VARIANTS) == {name.removesuffix("Config").lower() for name in classes}
    elsewhere = {"name", "lr", "maximize", "foreach", "capturable", "differentiable"}
    for name, variants in VARIANTS.items():
        assert set(optimizer_registry.classes[name].model_fields) <= elsewhere.union(*variants)


@pytest.mark.parametrize(("name", "options"), CASES)
def test_its_twin_is_given_each_option(name, options):
    given = dict(Twins(name, options).stock.defaults)
    if name == "adafactor":
        given["eps1"], given["eps2"] = given["eps"]
    assert {option: given[option] for option in options} == options


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 2e-5), (torch.float64, 1e-9)])
@pytest.mark.parametrize(("name", "options"), CASES)
def test_follows_its_twin_for_100_steps(name, options, dtype, tolerance):
    twins = Twins(name, options, dtype)
    twins.run(100)
    # NAdam keeps its product of momenta in float32.
    twins.check(max(tolerance, 1e-6) if name == "nadam" else tolerance)


@pytest.mark.parametrize("foreach", [True, False])
@pytest.mark.parametrize(("name", "options"), [case for case in CASES if "fused" not in case.id])
def test_follows_its_twin_without_fusing(name, options, foreach):
    twins = Twins(name, options)
    for index, group in enumerate(twins.stock.param_groups):
        group["foreach"] = foreach
        twins.native.set_option(index, "foreach", foreach)
    twins.run(15)
    twins.check(2e-5)


@each_optimizer
def test_follows_its_twin_when_threads_share_the_work(name):
    twins = Twins(name, shapes=[(301, 101), (3,), (2, 150, 201), (77,), (5,)])
    twins.run(7)
    twins.check(2e-5)


@each_optimizer
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.bfloat16, 3e-2), (torch.cfloat, 2e-5)])
def test_follows_its_twin_in_other_types(name, dtype, tolerance):
    twins = Twins(name, dtype=dtype)
    if name == "adafactor" and dtype.is_complex:
        with pytest.raises(ValueError, match="complex"):
            twins.run(1)
        return
    twins.run(8)
    twins.check(tolerance)


@each_optimizer
def test_a_nan_gradient_spreads_as_in_its_twin(name):
    twins = Twins(name)
    twins.run(3, lambda param: torch.randn_like(param).sqrt())
    twins.run(3)
    twins.check(2e-5)


@pytest.mark.filterwarnings("ignore:Sparse invariant checks")
@pytest.mark.parametrize(
    ("name", "options"),
    [("sgd", {}), ("sgd", {"momentum": 0.9}), ("adagrad", {}), ("adagrad", {"maximize": True})],
)
def test_follows_its_twin_on_sparse_gradients(name, options):
    def embedding_gradient(param):
        rows = torch.tensor([[0, 2, 2]])
        values = torch.randn(3, param.shape[1])
        return torch.sparse_coo_tensor(rows, values, param.shape, check_invariants=True)

    twins = Twins(name, options, shapes=[(5, 3), (4, 2), (3, 3)])
    twins.run(10, embedding_gradient)
    assert_close(twins.ours, twins.theirs)


@pytest.mark.parametrize(("name", "options"), CASES)
def test_each_side_goes_on_from_the_others_state(name, options):
    unbroken = Twins(name, options)
    unbroken.run(1)
    unbroken.run(8)

    twins = Twins(name, options)
    twins.run(1)
    ours, theirs = twins.native.state_dict(), twins.stock.state_dict()
    twins.config["lr"] = 0.5
    twins.native, twins.stock = twins.new_native(), twins.new_stock()
    twins.native.load_state_dict(theirs)
    twins.stock.load_state_dict(ours)
    twins.run(8)
    twins.check(2e-5)
    assert_close(twins.ours, unbroken.theirs, rtol=2e-5, atol=2e-5)


def test_a_gradient_that_wraps_its_values_is_read_through_its_operations():
    class Wrapper(torch.Tensor):
        def __new__(cls, inner):
            wrapper = cls._make_wrapper_subclass(cls, inner.shape, dtype=inner.dtype)
            wrapper.wrapped = inner
            return wrapper

        @classmethod
        def __torch_dispatch__(cls, operation, types, args, kwargs=None):
            return operation(*(getattr(arg, "wrapped", arg) for arg in args), **(kwargs or {}))

    twins = Twins("sgd")
    twins.run(3, lambda param: Wrapper(torch.randn_like(param)))
    twins.check(2e-5)
