"""Training on a device gives the plain loop's results there. The CPU runs the same checks."""

import pytest
import torch
from torch.optim import SGD, AdamW

import nshtrainer as nt
from models import NO_FILES, Model, loader, with_hooks
from nshtrainer._environment import capture_environment

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=[pytest.mark.cuda, needs_cuda])])
def device(request):
    return request.param


def trainer_on(device, **settings):
    return nt.Trainer(accelerator=device, devices=1, limit_val_batches=0, **settings)


@pytest.mark.parametrize("optimizer", [AdamW, SGD])
@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
def test_weights_and_logged_loss_match_a_plain_loop(device, optimizer, precision):
    def make():
        torch.manual_seed(0)
        return Model(lambda parameters: optimizer(parameters, 0.01))

    ours = make()
    trainer = trainer_on(device, max_epochs=1, precision=precision, gradient_clip_val=1, **NO_FILES)
    trainer.fit(ours, loader())

    plain, losses = make().to(device), []
    stock = plain.configure_optimizers()
    for batch in loader():
        stock.zero_grad()
        with torch.autocast(device, torch.bfloat16, enabled=precision == "bf16-mixed"):
            losses.append(plain.loss([part.to(device) for part in batch]))
        losses[-1].backward()
        torch.nn.utils.clip_grad_norm_(plain.parameters(), 1)
        stock.step()

    assert {part.device.type for batch in ours.batches for part in batch} == {device}
    close = {"rtol": 1e-3, "atol": 1e-4, "check_device": False}
    torch.testing.assert_close(ours.state_dict(), plain.state_dict(), **close)
    mean = torch.stack(losses).mean().item()
    assert float(trainer.callback_metrics["loss_epoch"]) == pytest.approx(mean, rel=1e-3)


def test_a_resumed_run_draws_the_same_dropout_and_ends_on_the_same_weights(device):
    def fit(steps, **options):
        model = Model()

        trainer = trainer_on(device, max_steps=steps, seed=0, **NO_FILES)
        trainer.fit(model, loader(shuffle=True), **options)
        return trainer, model.state_dict()

    torch.manual_seed(0)
    _, straight = fit(8)
    torch.manual_seed(0)
    fit(3)[0].save_checkpoint("early.ckpt")
    _, resumed = fit(8, ckpt_path="early.ckpt")
    torch.testing.assert_close(resumed, straight, rtol=0, atol=0)


def test_predictions_come_back_to_the_cpu(device):
    model = with_hooks(predict_step=lambda self, batch: self.net(batch[0]))
    predictions = torch.cat(trainer_on(device, **NO_FILES).predict(model, loader()))
    expected = model.cpu().eval().net(loader().dataset.tensors[0])
    torch.testing.assert_close(predictions, expected, rtol=1e-3, atol=1e-4)


@pytest.mark.cuda
@needs_cuda
def test_half_precision_skips_an_update_that_overflows():
    model = with_hooks(loss=lambda self, batch: Model.loss(self, batch) * 1e6)
    before = {name: weight.clone() for name, weight in model.state_dict().items()}
    trainer_on("cuda", max_steps=1, precision="16-mixed", **NO_FILES).fit(model, loader())
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0, check_device=False)


@pytest.mark.parametrize("moved", [True, False])
def test_saved_predictions_stay_on_their_device_only_on_request(device, moved):
    model = with_hooks(predict_step=lambda self, batch: self.net(batch[0]))
    trainer = trainer_on(device, **NO_FILES)
    result = trainer.distributed_predict(model, loader(4), move_to_cpu_on_save=moved)
    saved = torch.load(result.get_raw_predictions() / "rank_0/batch_0/predictions.pt")
    assert saved.device.type == ("cpu" if moved else device)


@pytest.mark.parametrize("offloaded", [True, False])
def test_the_average_is_kept_on_the_cpu_only_on_request(device, offloaded):
    def on_train_end(self):
        homes.update(average.device.type for average in ema.averages.values())

    homes, ema = set(), nt.callbacks.EMACallback(0.5, cpu_offload=offloaded)
    trainer = trainer_on(device, max_steps=2, callbacks=ema, **NO_FILES)
    trainer.fit(with_hooks(on_train_end=on_train_end), loader())
    assert homes == {"cpu" if offloaded else device}


@pytest.mark.cuda
@needs_cuda
def test_the_environment_describes_each_gpu():
    for index, gpu in enumerate(capture_environment().hardware.gpus):
        expected = torch.cuda.get_device_properties(index)
        assert gpu.to_dict() == {field: getattr(expected, field) for field in gpu}
