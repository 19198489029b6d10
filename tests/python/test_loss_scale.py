"""Under manual optimization, optimizers get true gradients in whatever order they are used."""

import math

import pytest
import torch

from callback_fixtures import OneWeight, fit

SCALED = {"plugins": [{"name": "mixed_precision", "precision": "16-mixed", "device": "cpu"}]}


@pytest.mark.parametrize(("dropped", "gradient"), [(True, 4), (False, 1 + 4)])
def test_clipping_without_a_step_does_not_spoil_the_next_update(dropped, gradient):
    class Hesitant(OneWeight):
        automatic_optimization = False

        def training_step(self, batch, batch_idx):
            optimizer = self.optimizers()
            self.manual_backward((self.weight * batch).sum())
            if batch_idx == 1:
                optimizer.step()
                return
            self.clip_gradients(optimizer, 1, "value")
            if dropped:
                optimizer.zero_grad()

    model = Hesitant()
    fit(model, [2, 4], **SCALED)
    assert model.weight.item() == 1 - 0.5 * gradient


def test_one_optimizers_overflow_does_not_change_anothers_gradient():
    class Two(OneWeight):
        automatic_optimization = False

        def __init__(self):
            super().__init__()
            self.other = torch.nn.Parameter(torch.ones(1))

        def training_step(self, batch, batch_idx):
            self.manual_backward((self.weight * batch + 4 * self.other).sum())
            for optimizer in self.optimizers():
                optimizer.step()

        def configure_optimizers(self):
            return [torch.optim.SGD([weight], 0.5) for weight in (self.weight, self.other)]

    model = Two()
    fit(model, [math.inf], **SCALED)
    assert (model.weight.item(), model.other.item()) == (1, 1 - 0.5 * 4)
