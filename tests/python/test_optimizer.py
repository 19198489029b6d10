import pydantic
import pytest
import torch

from nshtrainer import optimizer as optimizers
from nshtrainer.optimizer import AdamConfig, OptimizerConfig, RpropConfig, SGDConfig

NAMES = "AdamW Adam SGD Adafactor Adadelta Adagrad Adamax ASGD NAdam RAdam RMSprop Rprop"


@pytest.mark.parametrize("name", NAMES.split())
def test_builds_torchs_own_class_with_its_defaults(name):
    params = [torch.zeros(2, requires_grad=True)]
    built = getattr(optimizers, f"{name}Config")(lr=0.1).create_optimizer(iter(params))
    assert type(built) is getattr(torch.optim, name)
    assert built.defaults == type(built)(params, lr=0.1).defaults


@pytest.mark.parametrize("name", NAMES.split())
def test_passes_on_how_to_step(name):
    cls = getattr(optimizers, f"{name}Config")
    for flag in cls.model_fields.keys() & {"maximize", "foreach", "capturable", "differentiable"}:
        assert cls(lr=0.1, **{flag: True}).create_optimizer([torch.zeros(2)]).defaults[flag]


@pytest.mark.parametrize(
    ("cls", "options", "complaint"),
    [
        (SGDConfig, {}, "lr"),
        (SGDConfig, {"lr": 0.1, "nesterov": True}, "nesterov needs a momentum"),
        (AdamConfig, {"lr": 0.1, "betas": (0.9, 1.0)}, "less than 1"),
        (AdamConfig, {"lr": 0.1, "fused": True, "foreach": True}, "fused or foreach"),
        (RpropConfig, {"lr": 0.1, "etas": (1.2, 0.5)}, "either side of 1"),
    ],
)
def test_refuses_an_invalid_config(cls, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        cls(**options)


def test_nests_in_a_users_model():
    class Hparams(pydantic.BaseModel):
        optimizer: OptimizerConfig

    hparams = Hparams(optimizer={"name": "adam", "lr": 0.1, "betas": [0.5, 0.6]})
    assert hparams.optimizer == AdamConfig(lr=0.1, betas=(0.5, 0.6))
    assert Hparams.model_validate_json(hparams.model_dump_json()) == hparams


def test_a_rate_in_yaml_may_have_any_form_of_exponent_but_must_be_a_number():
    for text in ("1e-3", "1.0e-3", "1E-3"):
        assert SGDConfig.from_yaml_str(f"lr: {text}").lr == 0.001
    with pytest.raises(ValueError, match=r"lr\n.*valid number"):
        SGDConfig.from_yaml_str("lr: abc")
