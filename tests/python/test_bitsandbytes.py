import copy

import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import nshtrainer as nt
from models import NO_FILES
from nshtrainer.configs import BitsandbytesPluginConfig
from nshtrainer.trainer.plugin import BitsandbytesPrecision
from nshtrainer.utilities import MisconfigurationException

pytestmark = pytest.mark.extras

FROZEN_MODES = ["nf4", "nf4-dq", "fp4", "fp4-dq", "int8"]
every_mode = pytest.mark.parametrize("mode", [*FROZEN_MODES, "int8-training"])

X = torch.randn(32, 3, 64, generator=torch.Generator().manual_seed(0))
DATA = DataLoader(TensorDataset(X, X[..., :2].tanh()), 8)


class Regressor(nt.LightningModule):
    def __init__(self, seed=0):
        super().__init__()
        from transformers.pytorch_utils import Conv1D

        torch.manual_seed(seed)
        self.body = nn.Sequential(nn.Linear(64, 128), nn.Tanh(), Conv1D(64, 128))
        self.head = nn.Linear(64, 2)

    def forward(self, x):
        return self.head(self.body(x))

    def training_step(self, batch):
        return (self(batch[0]) - batch[1]).float().square().mean()

    def validation_step(self, batch):
        self.log("loss", self.training_step(batch))

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.5, momentum=0.5)


def trainer_for(mode, dtype=None, ignored=("head",), **options):
    plugin = BitsandbytesPluginConfig(
        mode=mode, dtype=dtype and {"name": dtype}, ignore_modules=set(ignored)
    )
    return nt.Trainer(nt.TrainerConfig(plugins=[plugin]), **NO_FILES, **options)


def quantized(module, mode, ignored=()):
    BitsandbytesPrecision(mode, ignore_modules=ignored).convert_module(module)
    return module


def loss_of(trainer, model, data=DATA, **options):
    return trainer.validate(model, data, verbose=False, **options)[0]["loss"]


def assert_same_state(a, b):
    torch.testing.assert_close(a.state_dict(), b.state_dict(), rtol=0, atol=0)


def library_layer(mode, weight, bias):
    import bitsandbytes as bnb

    shape = weight.shape[::-1]
    if mode.startswith("int8"):
        layer = bnb.nn.Linear8bitLt(*shape, has_fp16_weights=mode != "int8", threshold=6.0)
    else:
        layer = bnb.nn.Linear4bit(*shape, compress_statistics="dq" in mode, quant_type=mode[:3])
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer.to("cpu")


@every_mode
@pytest.mark.parametrize("index", [0, 2], ids=["Linear", "Conv1D"])
def test_outputs_and_gradients_are_those_of_the_librarys_layers(mode, index):
    body = Regressor().body
    weight = body[index].weight.t() if index else body[index].weight
    theirs = library_layer(mode, weight, body[index].bias)
    ours = quantized(body, mode)[index]
    x = (3 * torch.randn(5, theirs.in_features)).requires_grad_()
    results = []
    for layer in (ours, theirs):
        y = layer(x)
        results.append((y, *torch.autograd.grad(y.square().sum(), (x, layer.bias))))
    torch.testing.assert_close(*results)


@every_mode
@pytest.mark.parametrize("dtype", [None, "bfloat16", "float16"])
def test_training_lowers_the_loss_and_changes_only_unfrozen_weights(mode, dtype):
    model, trainer = Regressor(), trainer_for(mode, dtype, max_epochs=5)
    before = loss_of(trainer, model)
    weight = model.body[0].weight.clone()
    trainer.fit(model, DATA, DATA)
    assert loss_of(trainer, model) < 0.8 * before
    assert torch.equal(weight, model.body[0].weight) == (mode in FROZEN_MODES)
    assert model.head.weight.dtype == getattr(torch, dtype or "float32")
    assert trainer.precision == mode and torch.get_default_dtype() == torch.float32


@every_mode
def test_a_checkpoint_resumes_exactly_and_loads_without_the_plugin(mode, tmp_path):
    unbroken, resumed, path = Regressor(), Regressor(seed=1), tmp_path / "half.ckpt"
    trainer_for(mode, max_steps=7).fit(unbroken, DATA, DATA)
    first, half = trainer_for(mode, max_steps=3), Regressor()
    first.fit(half, DATA, DATA)
    first.save_checkpoint(path)
    trainer_for(mode, max_steps=7).fit(resumed, DATA, DATA, ckpt_path=path)
    assert_same_state(resumed, unbroken)
    assert_same_state(Regressor.load_from_checkpoint(path, seed=2), half)
    tested = Regressor(seed=3)
    loss_of(nt.Trainer(**NO_FILES), tested, ckpt_path=path)
    assert_same_state(tested, half)


@every_mode
def test_floating_weights_are_quantized_as_they_load(mode):
    model = quantized(Regressor(seed=1), mode)
    model.load_state_dict(Regressor().state_dict())
    assert_same_state(model, quantized(Regressor(), mode))


def test_weights_of_another_mode_are_refused_even_when_not_strict():
    state = quantized(Regressor(), "fp4").state_dict()
    with pytest.raises(RuntimeError, match="neither in the mode nf4"):
        quantized(Regressor(), "nf4").load_state_dict(state, strict=False)


@pytest.mark.parametrize("mode", FROZEN_MODES)
def test_copying_and_casting_keep_the_scales(mode):
    model = quantized(Regressor(), mode)
    layer = copy.deepcopy(model).bfloat16().float().body[2]  # Its bias is zero.
    assert torch.equal(layer(X.repeat(1, 1, 2)), model.body[2](X.repeat(1, 1, 2)))


def test_int8_training_sees_an_update_while_the_old_gradient_is_still_there():
    layer = quantized(Regressor(), "int8-training").body[2]
    x = X.repeat(1, 1, 2)
    before = layer(x)
    before.sum().backward()
    layer.weight.data.neg_()
    torch.testing.assert_close(layer(x), -before)


@every_mode
def test_torchs_transformer_layer_evaluates(mode):
    torch.manual_seed(0)
    layer = nn.TransformerEncoderLayer(64, 2, 128, batch_first=True).eval()
    with torch.inference_mode():
        expected = layer(X)
    quantized(layer, mode)
    with torch.inference_mode():
        assert 1e-4 < (layer(X) - expected).abs().mean() < 0.05


def test_freezing_a_trainable_layer_is_warned_of(caplog):
    quantized(Regressor(), "nf4", ["body"])
    assert "ending with head" in caplog.text


def test_misuse_names_the_cause():
    with pytest.raises(MisconfigurationException, match=r"'haed'.*names start with body, head"):
        quantized(Regressor(), "nf4", ["haed"])
    with pytest.raises(MisconfigurationException, match="nothing to quantize"):
        quantized(Regressor(), "nf4", ["body", "head"])
    with pytest.raises(MisconfigurationException, match="meta device"):
        quantized(Regressor().to("meta"), "nf4")
    model = quantized(Regressor(), "nf4")
    with pytest.raises(MisconfigurationException, match="already quantized to nf4"):
        quantized(model, "int8")
    with pytest.raises(TypeError, match="name the layer in ignore_modules"):
        model(X.to(torch.uint8))
    with pytest.raises(ValueError, match="expected 64 input features, got 128"):
        model(X.repeat(1, 1, 2))


class Adapted(nn.Module):
    def __init__(self, layer, width):
        super().__init__()
        self.layer = layer
        self.lora_down, self.lora_up = nn.Linear(width, 4, False), nn.Linear(4, width, False)
        nn.init.zeros_(self.lora_up.weight)

    def forward(self, x):
        return self.layer(x) + self.lora_up(self.lora_down(x))


class LanguageModel(nt.LightningModule):
    def __init__(self, seed=0):
        super().__init__()
        from transformers import AutoModelForCausalLM

        self.gpt = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
        self.gpt.requires_grad_(False)
        torch.manual_seed(seed)
        for block in self.gpt.transformer.h:
            block.attn.c_proj = Adapted(block.attn.c_proj, 768)

    def training_step(self, tokens):
        return self.gpt(tokens, labels=tokens).loss

    def validation_step(self, tokens):
        self.log("loss", self.training_step(tokens))

    def configure_optimizers(self):
        return torch.optim.AdamW([p for p in self.parameters() if p.requires_grad], 1e-2)


@pytest.mark.parametrize("mode", ["nf4-dq", "int8"])
def test_distilgpt2_learns_through_adapters_and_reloads_and_resumes(mode, tmp_path):
    from transformers import AutoTokenizer

    text = "The lighthouse keeper counted the ships, and wrote each name in a small green book."
    data = [
        AutoTokenizer.from_pretrained("distilbert/distilgpt2")(text, return_tensors="pt").input_ids
    ]
    model, path = LanguageModel(), tmp_path / "half.ckpt"
    unquantized = loss_of(nt.Trainer(**NO_FILES), model, data)
    trainer = trainer_for(mode, ignored=["*.lora_"], max_epochs=3)
    before = loss_of(trainer, model, data)
    assert before != unquantized and before == pytest.approx(unquantized, rel=0.1)
    assert not model.gpt.transformer.h[0].mlp.c_fc.weight.is_floating_point()
    assert model.gpt.lm_head.weight is model.gpt.transformer.wte.weight

    trainer.fit(model, data)
    trainer.save_checkpoint(path)
    halfway = loss_of(trainer, model, data)
    assert loss_of(trainer, LanguageModel.load_from_checkpoint(path, seed=1), data) == halfway

    unbroken, resumed = LanguageModel(), LanguageModel(seed=1)
    trainer_for(mode, ignored=["*.lora_"], max_epochs=6).fit(unbroken, data)
    trainer_for(mode, ignored=["*.lora_"], max_epochs=6).fit(resumed, data, ckpt_path=path)
    assert_same_state(resumed, unbroken)
    after = loss_of(trainer, resumed, data)
    assert after < halfway < before and after < 0.8 * before
