"""`channels_last` changes where numbers are stored, and nothing else."""

import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import nshtrainer as nt
from models import NO_FILES, Model


class Convolutional(Model):
    def __init__(self, make_optimizer=lambda parameters: torch.optim.AdamW(parameters, 0.01)):
        super().__init__(make_optimizer)
        torch.manual_seed(0)
        self.net = nn.Sequential(
            nn.Conv2d(3, 1, 3), nn.Tanh(), nn.Conv2d(1, 5, 2), nn.Conv2d(5, 4, (2, 3)), nn.Flatten()
        )
        self.volume = nn.Conv3d(2, 2, 2)


def images():
    generator = torch.Generator().manual_seed(0)
    x, y = (torch.randn(size, generator=generator) for size in [(12, 3, 6, 7), (12, 16)])
    return DataLoader(TensorDataset(x, y), 4)


def fit(model, steps=6, ckpt_path=None, **settings):
    trainer = nt.Trainer(max_steps=steps, limit_val_batches=0, **NO_FILES, **settings)
    trainer.fit(model, images(), ckpt_path=ckpt_path)
    return trainer


def is_last(tensor):
    return tensor.is_contiguous(memory_format=torch.channels_last) and not tensor.is_contiguous()


@pytest.mark.parametrize(
    "optimizer",
    [lambda p: torch.optim.AdamW(p, 0.01), lambda p: torch.optim.SGD(p, 0.01, momentum=0.9)],
    ids=["AdamW", "SGD"],
)
def test_training_ends_on_the_same_weights(optimizer):
    ours, usual = Convolutional(optimizer), Convolutional(optimizer)
    fit(ours, channels_last=True)
    fit(usual, fast_paths=False)
    assert is_last(ours.net[3].weight) and is_last(ours.batches[0][0])
    assert not is_last(usual.net[3].weight) and not is_last(usual.batches[0][0])
    torch.testing.assert_close(ours.state_dict(), usual.state_dict())


def test_batches_are_reordered_when_the_module_has_a_transfer_hook():
    model = type("Hooked", (Convolutional,), {"on_after_batch_transfer": lambda _, b, i: b})()
    fit(model, channels_last=True)
    assert is_last(model.batches[0][0])


@pytest.mark.parametrize("before, after", [(True, True), (True, False), (False, True)])
def test_a_run_resumes_in_either_layout(before, after):
    straight, resumed = Convolutional(), Convolutional()
    fit(straight, channels_last=after)
    early = Convolutional()
    fit(early, 2, channels_last=before).save_checkpoint("early.ckpt")
    torch.testing.assert_close(torch.load("early.ckpt")["state_dict"], early.state_dict())
    fit(resumed, ckpt_path="early.ckpt", channels_last=after)
    assert is_last(resumed.net[3].weight) == after
    exact = {"rtol": 0, "atol": 0} if before == after else {}
    torch.testing.assert_close(resumed.state_dict(), straight.state_dict(), **exact)
