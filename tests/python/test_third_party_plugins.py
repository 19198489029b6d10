"""What the plugins of other libraries do without those libraries."""

import sys

import pydantic
import pytest
import torch

import nshtrainer as nt
from models import NO_FILES, Model, loader
from nshtrainer import configs
from nshtrainer.trainer.plugin import BitsandbytesPrecision, Precision
from nshtrainer.utilities import MisconfigurationException

UNSUPPORTED = [
    configs.TransformerEnginePluginConfig(weights_dtype={"name": "bfloat16"}, recipe={"margin": 1}),
    configs.XLACheckpointIOPlugin(),
    configs.XLAEnvironmentPlugin(),
    configs.XLAPluginConfig(precision="bf16-true"),
]


@pytest.mark.parametrize("plugin", UNSUPPORTED, ids=lambda plugin: plugin.name)
def test_an_unsupported_plugin_says_what_to_use(plugin):
    with pytest.raises(MisconfigurationException, match=r"is not supported.*use the|use precision"):
        nt.Trainer(nt.TrainerConfig(plugins=[plugin]))


@pytest.mark.parametrize("accelerator", ["tpu", "xla", configs.XLAAcceleratorConfig()], ids=str)
def test_a_tpu_says_what_to_use(accelerator):
    with pytest.raises(MisconfigurationException, match=r"is not supported.*cpu or gpu"):
        nt.Trainer(nt.TrainerConfig(accelerator=accelerator))


def test_bitsandbytes_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "bitsandbytes", None)
    plugin = configs.BitsandbytesPluginConfig(mode="nf4", ignore_modules={"head"})
    with pytest.raises(ImportError, match=r"nshtrainer\[bitsandbytes\]"):
        nt.Trainer(nt.TrainerConfig(plugins=[plugin]))


def test_deepspeed_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "deepspeed", None)
    with pytest.raises(ImportError, match=r"nshtrainer\[deepspeed\]"):
        nt.Trainer(strategy="deepspeed")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("nf8",), "nf4-dq"),
        (("nf4", torch.float64), "float32, bfloat16 or float16"),
        (("nf4", None, "head"), "ignore_modules"),
    ],
)
def test_bitsandbytes_refuses_bad_arguments(arguments, message):
    with pytest.raises(pydantic.ValidationError, match=message):
        BitsandbytesPrecision(*arguments)


def test_a_precision_plugin_converts_the_module_before_it_is_placed_and_optimized():
    class Widening(Precision):
        floating_type = torch.float64

        def convert_module(self, module):
            module.net.append(torch.nn.Linear(1, 1))

    model = Model()
    trainer = nt.Trainer(max_steps=1, plugins=[Widening()], **NO_FILES)
    trainer.fit(model, loader())
    assert trainer.optimizers[0].state[model.net[4].weight]["exp_avg"].dtype == torch.float64
