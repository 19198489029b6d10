"""Fine-tunes distilgpt2 on a text file, and writes in its style. Try --help.

It needs `pip install transformers`, and downloads the model from the Hugging Face Hub.
"""

from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader
from transformers import AutoModelForCausalLM, AutoTokenizer

import nshtrainer as nt
import nshtrainer.config as C
from nshtrainer import configs


class LanguageModelConfig(C.Config):
    pretrained: str = "distilbert/distilgpt2"
    """A name on the Hub, or a folder."""
    optimizer: configs.OptimizerConfig = configs.AdamWConfig(lr=5e-5)
    """How the weights are updated."""


class LanguageModel(nt.LightningModuleBase[LanguageModelConfig]):
    @classmethod
    def hparams_cls(cls) -> type[LanguageModelConfig]:
        return LanguageModelConfig

    def __init__(self, hparams: LanguageModelConfig) -> None:
        super().__init__(hparams)
        # It arrives in evaluation mode, and the trainer keeps each module's mode.
        self.gpt = AutoModelForCausalLM.from_pretrained(self.hparams.pretrained).train()

    def training_step(self, tokens: torch.Tensor, batch_idx: int) -> dict[str, Any]:
        loss = self.gpt(tokens, labels=tokens).loss
        self.log("train/loss", loss, prog_bar=True)
        # With the weight, each token of an update counts alike, even those of a short batch.
        return {"loss": loss, "loss_weight": tokens[:, 1:].numel()}

    def validation_step(self, tokens: torch.Tensor, batch_idx: int) -> None:
        self.log("val/loss", self.gpt(tokens, labels=tokens).loss, prog_bar=True)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.hparams.optimizer.create_optimizer(self.parameters())


class Experiment(C.Config):
    data: Path = Path("/usr/share/games/fortunes/cookie")
    """A UTF-8 text file. The default comes with Debian's `fortunes`."""
    context: int = C.Field(128, ge=2)
    """The tokens in a sample."""
    prompt: str = "The secret of life is"
    """What the model goes on from at the end."""
    model: LanguageModelConfig = LanguageModelConfig()
    """The model."""
    trainer: nt.TrainerConfig = nt.TrainerConfig(
        seed=0,
        primary_metric=nt.MetricConfig(monitor="val/loss", mode="min"),
        max_epochs=1,
        accumulate_grad_batches=2,
        gradient_clip_val=1.0,
        num_sanity_val_steps=0,
    )
    """The run."""


if __name__ == "__main__":
    config = nt.parse_command_line(Experiment)
    if not config.data.is_file():
        raise SystemExit(f"No {config.data}. Run `sudo apt install fortunes`, or pass --data FILE.")
    tokenizer = AutoTokenizer.from_pretrained(config.model.pretrained)
    tokens = torch.tensor(tokenizer.encode(config.data.read_text("utf-8"), verbose=False))
    if len(tokens) < 10 * config.context:
        raise SystemExit(f"{config.data} is too short: it needs {10 * config.context} tokens.")
    samples = tokens.unfold(0, config.context, config.context)
    split = len(samples) * 9 // 10
    train = DataLoader(samples[:split], batch_size=4, shuffle=True)
    validation = DataLoader(samples[split:], batch_size=4)

    trainer = nt.Trainer(config.trainer)
    model = LanguageModel(config.model)
    before = trainer.validate(model, validation, verbose=False)[0]["val/loss"]
    trainer.fit(model, train, validation)
    print(f"validation loss: {before:.3f} before, {trainer.callback_metrics['val/loss']:.3f} after")

    prompt = tokenizer(config.prompt, return_tensors="pt").to(model.device)
    text = model.gpt.eval().generate(
        **prompt, max_new_tokens=40, do_sample=True, pad_token_id=tokenizer.eos_token_id
    )
    print(tokenizer.decode(text[0]))
