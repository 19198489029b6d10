import copy

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from nshtrainer.nn import (
    MLP,
    MLPConfig,
    PReLUConfig,
    ResidualSequential,
    RNGConfig,
    TanhNonlinearityConfig,
    TypedModuleDict,
    TypedModuleList,
    nonlinearity_registry,
    rng_context,
)

X = torch.linspace(-3, 3, 8).view(2, 4)

FORMULAS = {
    "relu": ({}, X.clamp_min(0)),
    "sigmoid": ({}, 1 / (1 + (-X).exp())),
    "tanh": ({}, X.sinh() / X.cosh()),
    "softmax": ({"dim": 0}, X.exp() / X.exp().sum(0)),
    "softplus": ({"beta": 2, "threshold": 3}, X.where(2 * X > 3, (2 * X).exp().log1p() / 2)),
    "softsign": ({}, F.softsign(X)),
    "elu": ({"alpha": 2}, X.where(X > 0, 2 * X.expm1())),
    "leaky_relu": ({"negative_slope": 0.3}, X.where(X > 0, 0.3 * X)),
    "prelu": ({"init": 0.5, "num_parameters": 4}, X.where(X > 0, 0.5 * X)),
    "gelu": ({"approximate": "tanh"}, X * (1 + (0.7978845608 * (X + 0.044715 * X**3)).tanh()) / 2),
    "swish": ({}, X * X.sigmoid()),
    "silu": ({}, X * X.sigmoid()),
    "mish": ({}, X * X.exp().log1p().tanh()),
    "swiglu": ({}, X[:, :2] * X[:, 2:] * X[:, 2:].sigmoid()),
}


@pytest.mark.parametrize("name", list(nonlinearity_registry.classes))
def test_nonlinearities_follow_their_formulas(name):
    fields, expected = FORMULAS[name]
    config = nonlinearity_registry.construct({"name": name, **fields})
    torch.testing.assert_close(config.create_module()(X), expected)
    if name == "prelu":
        with pytest.raises(NotImplementedError, match="create_module"):
            config(X)
    else:
        torch.testing.assert_close(config(X), expected)


def test_an_mlp_names_its_parameters_by_their_positions():
    net = MLP([4, 8, 1], PReLUConfig(), ln=True, dropout=0.0, pre_layers=[nn.Linear(4, 4)])
    names = "0.weight 0.bias 1.weight 1.bias 2.weight 2.bias 4.weight 5.weight"
    assert (list(net.state_dict()), len(net)) == (names.split(), 7)


def test_a_layer_with_one_output_has_a_bias_only_on_request():
    assert MLP([2, 1])[0].bias is None
    assert MLP([2, 1], config=MLPConfig(no_bias_scalar=False))[0].bias is not None


def test_an_mlp_takes_its_dropout_and_its_seed_from_its_config():
    net = MLP([2, 2], config=MLPConfig(dropout=0.3, seed=7))
    assert net[1].p == 0.3 and torch.equal(net[0].weight, MLP([2, 2], seed=7)[0].weight)


def test_an_mlps_arguments_win_over_its_config():
    config = MLPConfig(nonlinearity=TanhNonlinearityConfig(), bias=False, ln="post", residual=True)
    net = MLP([4, 5, 4], bias=True, post_layers=[nn.Identity()], config=config)
    assert isinstance(net, ResidualSequential) and not config.bias
    expected = X + F.layer_norm(F.linear(net[0](X).tanh(), net[2].weight, net[2].bias), [4])
    torch.testing.assert_close(net(X), expected)
    assert [type(layer) for layer in net[3:]] == [nn.Identity, nn.LayerNorm]
    assert config.create_module([4, 4])[0].bias is None


@pytest.mark.parametrize("activation", ["prelu", nn.PReLU, nn.PReLU(), PReLUConfig()])
def test_each_hidden_layer_gets_its_own_activation(activation):
    net = MLP([2, 2, 2, 2], activation, nonlinearity=nn.Tanh)
    assert type(net[1]) is type(net[3]) is nn.PReLU and net[1].weight is not net[3].weight


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"dims": [3]}, "at least 2 dims"),
        ({"dims": [3, 4, 5]}, "needs a nonlinearity"),
        ({"dims": [3, 4], "ln": "mid"}, "ln"),
        ({"dims": [3, 4, 5], "activation": "rellu"}, 'did you mean "relu"'),
    ],
)
def test_an_mlp_refuses_what_it_cannot_build(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        MLP(**arguments)


def test_seeding_leaves_the_global_generator_alone():
    torch.manual_seed(7)
    twin = nn.Linear(3, 2)
    state = torch.get_rng_state()
    assert torch.equal(MLP([3, 2], seed=7)[0].weight, twin.weight)
    with pytest.raises(KeyError), rng_context(RNGConfig(seed=1)):
        raise KeyError(torch.rand(1))
    assert torch.equal(torch.get_rng_state(), state)
    with rng_context(None):
        torch.rand(1)
    assert not torch.equal(torch.get_rng_state(), state)


def test_a_typed_dict_is_a_full_mapping_with_any_key():
    layer = nn.Linear(1, 1, bias=False)
    heads = TypedModuleDict[nn.Module]({"training": layer, "keys": nn.ReLU()})
    assert list(heads.state_dict()) == ["_module_dict._typed_moduledict_training.weight"]
    assert (len(heads), list(heads), heads.get("other")) == (2, ["training", "keys"], None)
    del heads["keys"]
    assert "keys" not in heads and dict(heads.items()) == {"training": layer}
    assert len(list(nn.Sequential(heads, copy.deepcopy(heads)).parameters())) == 2
    assert list(TypedModuleList[nn.Linear]([layer]).state_dict()) == ["0.weight"]
