"""A resumed run goes on as if it had never stopped, callbacks included."""

import pytest
import torch

import nshtrainer as nt
from callback_fixtures import OneWeight, Tied, fit, make_trainer, numbers, vectors
from nshtrainer.callbacks import EarlyStopping, EMACallback


def saving(hook, step, **options):
    """A callback that saves `saved.ckpt` from that hook at that step."""

    def save(self, trainer, *_):
        if trainer.global_step == step:
            trainer.save_checkpoint("saved.ckpt", **options)

    return type("Saver", (nt.Callback,), {hook: save})()


def assert_identical(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


@pytest.mark.parametrize("saver_first", [False, True])
@pytest.mark.parametrize(
    ("hook", "step", "options", "precision"),
    [
        ("on_train_batch_end", 5, {"every_n_steps": 2}, "32-true"),
        ("on_train_epoch_end", 4, {"cpu_offload": True}, "32-true"),
        ("on_validation_batch_end", 4, {}, "32-true"),
        ("on_validation_end", 8, {}, "32-true"),
        ("on_validation_end", 4, {}, "bf16-true"),
        ("on_validation_end", 4, {"validate_original_weights": True}, "32-true"),
    ],
)
def test_ema_resumes_exactly(hook, step, options, precision, saver_first):
    def train(*extra, ckpt_path=None):
        model, ema = Tied(), EMACallback(0.8, **options)
        callbacks = [*extra, ema] if saver_first else [ema, *extra]
        trainer = make_trainer(*callbacks, max_epochs=3, precision=precision)
        trainer.fit(model, vectors(shuffle=True), vectors(4), ckpt_path=ckpt_path)
        return model.state_dict(), ema.averages, trainer.callback_metrics["score"]

    unbroken = train(saving(hook, step))
    assert_identical(train(ckpt_path="saved.ckpt"), unbroken)


@pytest.mark.parametrize("weights_only", [False, True])
@pytest.mark.parametrize("original", [False, True])
def test_an_ema_checkpoint_reproduces_its_score(original, weights_only):
    ema = EMACallback(0.8, validate_original_weights=original)
    trainer = make_trainer(ema, saving("on_train_epoch_end", 4, weights_only=weights_only))
    trainer.fit(Tied(), vectors(), vectors(4))
    score = pytest.approx(trainer.callback_metrics["score"].item())

    plain = Tied.load_from_checkpoint("saved.ckpt")
    assert make_trainer().validate(plain, vectors(4), verbose=False)[0]["score"] == score
    trainer.max_epochs = 2
    trainer.fit(trainer.lightning_module, vectors(), vectors(4))
    assert trainer.validate(None, vectors(4), "saved.ckpt", verbose=False)[0]["score"] == score


def test_an_ema_checkpoint_holds_each_set_once_and_puts_it_back():
    fit(OneWeight(), [2], EMACallback(0.5)).save_checkpoint("saved.ckpt")
    checkpoint = torch.load("saved.ckpt")
    assert checkpoint["state_dict"] == {"weight": 0.5}
    state = {"averaged": {"weight": None}, "original": {"weight": 0}, "steps": [1]}
    assert checkpoint["callbacks"]["EMACallback"] == state
    for entry in ("validate", "test", "predict"):
        model, ema = OneWeight(), EMACallback(0.5)
        (result,) = getattr(make_trainer(ema), entry)(model, numbers(0), ckpt_path="saved.ckpt")
        assert (result if entry == "predict" else result["score"]) == 0.5
        assert (model.weight, ema.averages["weight"]) == (0, 0.5)


@pytest.mark.parametrize("interval", [1.0, 1])
def test_a_bad_epoch_before_the_checkpoint_is_counted_once(interval):
    fields = {"val_check_interval": interval, "id": "run"}
    scores = [1.0, 1.1, 1.2, 1.3, 1.4, 1.5]
    fit(OneWeight(scores), [1], EarlyStopping("score"), max_epochs=2, **fields)
    for patience, epochs in [(3, 4), (3, 4), (4, 5)]:  # Stopped, it stays so until given more.
        stopper = EarlyStopping("score", patience=patience)
        trainer = fit(OneWeight(scores), [1], stopper, max_epochs=9, ckpt_path="last", **fields)
        assert (trainer.global_step, stopper.wait_count) == (epochs, patience)


def test_counts_and_tables_continue(caplog, capsys):
    skipping = {"name": "gradient_skipping", "threshold": 5, "start_after_n_steps": 0}
    configs = [skipping, {"name": "epoch_timer"}, {"name": "print_table_metrics"}]
    fit(OneWeight(), [9, 1, 1], saving("on_train_batch_end", 5), max_epochs=2, callbacks=configs)
    table = capsys.readouterr().out.splitlines()[-4:]
    caplog.clear()
    model = OneWeight()
    fit(model, [9, 1, 1], max_epochs=2, callbacks=configs, ckpt_path="saved.ckpt")
    assert capsys.readouterr().out.splitlines() == table
    assert model.grad_skipped_steps.compute() == 2 and "for 3 batches" in caplog.text
