import math

import pytest
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from callback_fixtures import OneWeight, Tied, fit, make_trainer, numbers, vectors
from nshtrainer.callbacks import EMACallback


def test_the_average_is_that_of_torchs_averaged_model():
    class Shadowed(Tied):
        def on_train_batch_end(self, *_):
            if self.global_step > len(seen):
                seen.append(reference.update_parameters(self.net))

    model, ema, seen = Shadowed(), EMACallback(0.9), []
    reference = AveragedModel(model.net, multi_avg_fn=get_ema_multi_avg_fn(0.9))
    reference.update_parameters(model.net)
    make_trainer(ema, max_epochs=3, accumulate_grad_batches=2).fit(model, vectors())
    trained = {f"net.{n}": w for n, w in reference.module.named_parameters() if n != "0.bias"}
    torch.testing.assert_close(ema.averages, trained)


@pytest.mark.parametrize(
    ("options", "validated"),
    [
        ({}, -2.0625),
        ({"cpu_offload": True}, -2.0625),
        ({"every_n_steps": 2}, -0.75),
        ({"validate_original_weights": True}, -3),
    ],
)
def test_validation_and_testing_use_the_average(options, validated):
    model = OneWeight()  # The weight goes 1, 0, -1, -2, -3.
    config = {"name": "ema", "decay": 0.5, **options}
    trainer = fit(model, [2, 2, 2, 2], callbacks=[config])
    trainer.test(model, numbers(0), verbose=False)
    assert model.validated == [validated] * 2
    assert trainer.predict(model, numbers(0)) == [-3] == [model.weight.item()]


def test_an_update_that_overflows_in_half_precision_does_not_count():
    model = OneWeight()
    plugin = {"name": "mixed_precision", "precision": "16-mixed", "device": "cpu"}
    fit(model, [2, math.inf, 2, 2], EMACallback(0.5, every_n_steps=2), plugins=[plugin])
    assert model.validated == [(0.5 - 2) / 2]


def test_the_average_of_half_precision_weights_keeps_small_changes():
    model, ema = OneWeight(), EMACallback(0.999)
    fit(model, [1], ema, precision="bf16-true")
    assert ema.averages["weight"].item() == pytest.approx(0.9995, abs=1e-6)
    assert model.weight.item() == 0.5


def test_a_step_that_the_end_of_a_loader_sets_off_counts():
    class Overstated:
        def __len__(self):
            return 3

        def __iter__(self):
            return iter([torch.tensor([2.0])])

    model = OneWeight()
    trainer = make_trainer(EMACallback(0.5), accumulate_grad_batches=2)
    trainer.fit(model, Overstated(), numbers(0))
    assert model.validated == [0.5]


def test_autocast_sees_the_swapped_weights():
    class Linear(OneWeight):
        def validation_step(self, batch, batch_idx):
            self.validated.append(torch.mm(self.weight[None], torch.ones(1, 1)).item())

    model = Linear()
    fit(model, [1], EMACallback(0.5), precision="bf16-mixed", num_sanity_val_steps=1)
    assert model.validated == [1, 0.75]


def test_the_trained_weights_come_back_after_an_error_and_after_a_block():
    class Failing(OneWeight):
        def validation_step(self, batch, batch_idx):
            raise ZeroDivisionError

    model, ema = Failing(), EMACallback(0.5)
    trainer = make_trainer(ema)
    with pytest.raises(ZeroDivisionError):
        trainer.fit(model, numbers(2), numbers(0))
    assert model.weight.item() == 0
    with ema.save_ema_model(trainer):
        assert trainer.predict(model, numbers(0)) == [0.5] == [model.weight.item()]
    assert model.weight.item() == 0


def test_another_model_does_not_get_the_average():
    trainer, other = fit(OneWeight(), [2], EMACallback(0.5)), OneWeight()
    assert trainer.validate(other, numbers(0), verbose=False)[0]["score"] == 1


def test_bad_settings_are_refused():
    with pytest.raises(ValueError, match="decay"):
        EMACallback(1.5)
    with pytest.raises(ValueError, match="two EMA callbacks"):
        fit(OneWeight(), [1], EMACallback(0.5), EMACallback(0.9))


def test_a_square_weight_tied_to_its_transpose_is_saved_the_right_way_round():
    class Mirrored(OneWeight):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.arange(4.0).view(2, 2))
            self.mirror = torch.nn.Parameter(self.weight.detach().t())

    trainer = make_trainer(EMACallback(0.5))
    trainer.fit(Mirrored(), numbers(2))
    trainer.save_checkpoint("tied.ckpt")
    saved = torch.load("tied.ckpt")["state_dict"]
    assert saved["weight"].tolist() == saved["mirror"].t().tolist() == [[-0.5, 0.5], [1.5, 2.5]]
