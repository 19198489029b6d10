"""Each built-in callback's effect, against a calculation by hand."""

import math
import re
import time

import numpy as np
import pytest
import torch
import torchmetrics
from torch.optim.lr_scheduler import ReduceLROnPlateau, StepLR

import nshtrainer as nt
from callback_fixtures import OneWeight, Tied, fit, make_trainer, numbers, vectors
from nshtrainer.callbacks.early_stopping import EarlyStoppingReason
from nshtrainer.callbacks.finite_checks import finite_checks
from nshtrainer.callbacks.norm_logging import compute_norm, grad_norm

SCORE = {"monitor": "score", "mode": "min"}
LOSS_SCALING = {"name": "mixed_precision", "precision": "16-mixed", "device": "cpu"}


def halving(optimizer):
    return StepLR(optimizer, 1, 0.5)


@pytest.mark.parametrize(
    ("scores", "stopping", "fields", "epochs"),
    [
        ([3, 2, 2, 2, 1, 1], {"patience": 2}, {}, 4),
        ([3, 2.5, 2.2, 1, 1, 1], {"patience": 2, "min_delta": 1.0}, {}, 3),
        ([1, 2, 3, 4, 5, 6], {"patience": 1, "skip_first_n_epochs": 2}, {}, 4),
        ([6, 5, 4, 3, 2, 1], {"patience": 1, "min_lr": 0.1}, {}, 3),
        ([6, math.nan, 4, 3, 2, 1], {"patience": 9}, {}, 2),
        ([6, 5, 4, 5, 2, 1], {"patience": 1, "metric": SCORE | {"mode": "max"}}, {}, 2),
        ([3, 4, 2, 1, 0.5, 0.4], {"patience": 1}, {"min_epochs": 5}, 6),
        ([3, 4, 5, 6, 7, 8], {"patience": 1}, {"min_epochs": 5}, 5),
        ([1] * 6, {"patience": 1, "metric": SCORE | {"monitor": "no"}, "strict": False}, {}, 6),
    ],
)
def test_early_stopping_ends_the_fit_at_the_right_epoch(scores, stopping, fields, epochs):
    model = OneWeight(scores, halving)
    trainer = fit(model, [1], max_epochs=6, primary_metric=SCORE, early_stopping=stopping, **fields)
    assert trainer.current_epoch == epochs


def test_early_stopping_needs_a_metric_that_is_logged():
    with pytest.raises(ValueError, match="primary_metric"):
        make_trainer(early_stopping={"patience": 1})
    with pytest.raises(RuntimeError, match='did you mean "score"'):
        fit(OneWeight(), [1], nt.callbacks.EarlyStopping("scor"))
    with pytest.raises(nt.utilities.exceptions.MisconfigurationException, match="mode"):
        nt.callbacks.EarlyStopping("score", mode="least")


def test_early_stopping_takes_changes_to_its_attributes():
    config = nt.callbacks.EarlyStoppingCallbackConfig(patience=1)
    stopper = nt.callbacks.EarlyStoppingCallback(config, nt.MetricConfig(**SCORE))
    stopper.patience, stopper.best_score = 3, 0.5
    assert fit(OneWeight([1] * 9), [1], stopper, max_epochs=9).current_epoch == 3
    assert stopper.stopping_reason is EarlyStoppingReason.PATIENCE_EXHAUSTED
    assert stopper.state_key == "EarlyStoppingCallback{'monitor': 'score', 'mode': 'min'}"


def test_rates_are_logged_once_per_update_and_need_no_logger():
    model = OneWeight(schedule=lambda o: {"scheduler": halving(o), "interval": "step"})
    trainer = fit(model, [1] * 4, accumulate_grad_batches=2)
    assert trainer.logger.values["lr-SGD"] == [0.5, 0.25]
    trainer = nt.Trainer({"max_epochs": 1, "loggers": [{"name": "csv", "enabled": False}]})
    trainer.fit(model, numbers(1), numbers(1))
    assert trainer.global_step == 1


def test_the_computed_epoch_follows_training_batches_in_every_loop():
    options = {"max_epochs": 2, "accumulate_grad_batches": 2, "val_check_interval": 2}
    trainer = fit(OneWeight(), [1] * 4, log_epoch={"val": False, "metric_name": "x"}, **options)
    assert trainer.logger.values["x"] == [0.25, 0.75, 1, 1.25, 1.75, 2]
    assert trainer.test(dataloaders=numbers(1, 1, 1), verbose=False)[0]["x"] == 2
    assert trainer.logger.values["x"][6:] == [2, 2]  # For the first batch, and for the epoch.
    trainer = fit(OneWeight(), [1] * 4, log_epoch={"train": False}, **options)
    assert trainer.logger.values["computed_epoch"] == [0.5, 0.5, 1, 1, 1.5, 1.5, 2, 2]


def test_the_computed_epoch_can_be_left_out_of_testing():
    trainer = fit(OneWeight(), [1], log_epoch={"test": False})
    assert trainer.test(dataloaders=numbers(1), verbose=False)[0].keys() == {"score"}


def test_a_stream_gets_whole_epochs_and_one_warning(caplog):
    class Stream:
        def __iter__(self):
            return iter(torch.ones(3, 1))

    trainer = make_trainer(max_epochs=2)
    trainer.fit(OneWeight(), Stream())
    assert trainer.logger.values["computed_epoch"] == [1, 2]
    assert caplog.text.count("has no length") == 1


def test_the_debug_flag_is_on_in_the_sanity_check_and_under_fast_dev_run():
    flags = []
    watch = nt.callbacks.StepIntervalCallback(lambda t, _: flags.append(t.debug), interval=1)
    fit(OneWeight(), [1], watch, num_sanity_val_steps=1)
    fit(OneWeight(), [1], watch, num_sanity_val_steps=1, auto_set_debug_flag={"enabled": False})
    fit(OneWeight(), [1], watch, fast_dev_run=True)
    assert flags == [True, False, False] + [False] * 3 + [True] * 2


def test_metric_validation_names_the_missing_and_the_present(caplog):
    wrong = SCORE | {"monitor": "loss"}
    with pytest.raises(ValueError, match=r'without logging "loss".*"score"'):
        fit(OneWeight(), [1], primary_metric=wrong, auto_validate_metrics={})
    check = {"error_behavior": "warn", "validate_default_metric": False}
    check["metrics"] = [SCORE, SCORE | {"monitor": "f1"}]
    fit(OneWeight(), [1], primary_metric=wrong, auto_validate_metrics=check, fast_dev_run=True)
    assert 'without logging "f1";' in caplog.text


@pytest.mark.parametrize(
    ("interval", "frequency", "epochs", "batches", "remedy"),
    [
        ("epoch", 4, 2, 1.0, None),
        ("epoch", 1, 2, 1.0, "multiple of check_val_every_n_epoch"),
        ("epoch", 1, None, 2, "set check_val_every_n_epoch, or"),
        ("step", 4, None, 2, None),
        ("step", 2, None, 4, "multiple of val_check_interval"),
        ("step", 2, 1, 2, "set check_val_every_n_epoch to null"),
    ],
)
def test_a_plateau_scheduler_may_step_only_after_validation(
    interval, frequency, epochs, batches, remedy, caplog
):
    timing = {"interval": interval, "frequency": frequency, "monitor": "score", "strict": False}
    model = OneWeight(schedule=lambda o: {"scheduler": ReduceLROnPlateau(o), **timing})
    fields = {"check_val_every_n_epoch": epochs, "val_check_interval": batches}
    if remedy:
        with pytest.raises(ValueError, match=remedy):
            fit(model, [1] * 4, **fields)
    fit(model, [1] * 4, reduce_lr_on_plateau_sanity_checking={"on_error": "warn"}, **fields)
    assert ("between validations" in caplog.text) == bool(remedy)
    caplog.clear()
    fit(model, [1] * 4, reduce_lr_on_plateau_sanity_checking={"enabled": False}, **fields)
    assert "between validations" not in caplog.text


def test_the_link_to_nshrunners_launch_is_made_and_replaced(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("NSHRUNNER_SESSION_ID", "1")
    for name in ("first", "first", "second"):
        (tmp_path / name).mkdir(exist_ok=True)
        monkeypatch.setenv("NSHRUNNER_SESSION_DIR", name)
        fit(OneWeight(), [1], id="run")
        assert (tmp_path / "nshtrainer_logs/run/nshrunner").resolve() == tmp_path / name
    assert caplog.text.count("replacing it") == 1
    for switch in ("create_symlink_to_nshrunner_root", "enabled"):
        fit(OneWeight(), [1], id="off", directory={"setup_callback": {switch: False}})
        assert not (tmp_path / "nshtrainer_logs/off/nshrunner").exists()


def test_shared_gradients_are_divided_once_per_update(caplog):
    model = OneWeight()
    model.unused = torch.nn.Parameter(torch.ones(1))
    model.shared_parameters = [(model.weight, 2), (model.unused, 3)]
    fit(model, [1] * 8, accumulate_grad_batches=4, shared_parameters={})
    assert model.weight.item() == 1 - 2 * 0.5 * 0.5
    assert caplog.text.count('no gradient: "unused"') == 1


@pytest.mark.parametrize(("setting", "p"), [(True, 2.0), (1, 1.0), ("inf", math.inf)])
def test_logged_norms_are_those_of_the_tensors(setting, p):
    expected = {}

    class Measured(Tied):
        def on_before_optimizer_step(self, optimizer):
            trained = {n: w for n, w in self.named_parameters() if w.grad is not None}
            for kind in ("grad", "param"):
                each = {n: (w.grad if kind == "grad" else w.data) for n, w in trained.items()}
                flat = {n: t.double().flatten().numpy() for n, t in each.items()}
                norms = {f"{kind}_{p}_norm/{n}": np.linalg.norm(v, p) for n, v in flat.items()}
                total = np.linalg.norm(np.concatenate(list(flat.values())), p)
                norms[f"{kind}_{p}_norm_total"] = total
                assert grad_norm(self, p, grad=kind == "grad") == pytest.approx(norms, rel=1e-5)
                assert compute_norm(self, optimizer, p, grad=kind == "grad") == pytest.approx(total)
                expected.update(norms | {f"{kind}_norm": total})

    fields = [f"log_{kind}_norm{end}" for kind in ("grad", "param") for end in ("", "_per_param")]
    trainer = make_trainer(log_norms=dict.fromkeys(fields, setting), gradient_clip_val=0.01)
    trainer.fit(Measured(), vectors())
    logged = {k[6:]: v[-1] for k, v in trainer.logger.values.items() if k.startswith("train/")}
    assert logged == pytest.approx(expected, rel=1e-5)


def test_logged_norms_leave_out_the_loss_scale_and_the_clipping():
    model, fields = OneWeight(), {"log_norms": {"log_grad_norm": True}, "gradient_clip_val": 1}
    trainer = fit(model, [3, 4], plugins=[LOSS_SCALING], **fields)
    assert model.weight.item() == pytest.approx(0, abs=1e-5)
    assert trainer.logger.values["train/grad_norm"] == [3, 4]


def test_clipping_by_hand_leaves_out_the_loss_scale():
    class Clipping(OneWeight):
        automatic_optimization = False

        def training_step(self, batch, batch_idx):
            optimizer = self.optimizers()
            optimizer.zero_grad()
            self.manual_backward(super().training_step(batch, batch_idx))
            self.clip_gradients(optimizer, 1)
            optimizer.step()

    model = Clipping()
    trainer = fit(model, [3, 4], plugins=[LOSS_SCALING], log_norms={"log_grad_norm": True})
    assert model.weight.item() == pytest.approx(0, abs=1e-5)
    assert trainer.logger.values["train/grad_norm"] == [3, 4]


def test_each_optimizer_has_its_own_norms():
    class Two(OneWeight):
        automatic_optimization = False

        def training_step(self, batch, batch_idx):
            self.manual_backward((3 * self.weight + 4 * self.other).sum())
            for optimizer in self.optimizers():
                optimizer.step()

        def configure_optimizers(self):
            return [torch.optim.SGD([w], 0.1) for w in (self.weight, self.other)]

    model = Two()
    model.other = torch.nn.Parameter(torch.ones(1))
    values = fit(model, [1], log_norms={"log_grad_norm": True}).logger.values
    assert [values[f"train/optimizer_{i}/grad_norm"] for i in (0, 1)] == [[3], [4]]


@pytest.mark.parametrize("p", [-1.0, "two", "nan"])
def test_a_norm_needs_a_positive_p(p):
    with pytest.raises(ValueError, match="log_grad_norm_per_param"):
        nt.callbacks.NormLoggingCallbackConfig(log_grad_norm_per_param=p)
    with pytest.raises(ValueError, match="norm_type"):
        nt.callbacks.GradientSkippingCallbackConfig(threshold=1, norm_type=p)


@pytest.mark.parametrize("own_metric", [False, True])
def test_a_skipped_step_leaves_the_weights_and_advances_the_schedule(own_metric):
    model = OneWeight(schedule=lambda o: {"scheduler": halving(o), "interval": "step"})
    if own_metric:
        model.grad_skipped_steps = torchmetrics.SumMetric()
    config = {"name": "gradient_skipping", "threshold": 5, "norm_type": "inf"}
    config |= {"start_after_n_steps": 1, "skip_non_finite": True}
    trainer = fit(model, [8, -8, math.nan, 4], callbacks=[config], gradient_clip_val=100)
    assert model.weight.item() == 1 - 0.5 * 8 - 0.0625 * 4
    assert trainer.logger.values["train/grad_skipped_steps"] == [1, 1, 0]
    assert model.grad_skipped_steps.compute() == 2


def test_finite_checks_report_each_problem_as_it_begins(caplog):
    model = OneWeight()
    model.unused = torch.nn.Parameter(torch.ones(2, 3))
    skipping = {"name": "gradient_skipping", "threshold": 1e9, "skip_non_finite": True}
    skipping["start_after_n_steps"] = None
    fit(model, [1e30, math.nan, math.nan], callbacks=[{"name": "finite_checks"}, skipping])
    model.weight.grad = torch.tensor([-math.inf])
    finite_checks(model)
    assert [r.message for r in caplog.records if r.levelname == "ERROR"] == [
        "at step 0, unused of shape [2, 3] has no gradient",
        "at step 1, weight of shape [1] has NaN in its gradient",
        "weight of shape [1] has an infinity in its gradient",
    ]


def test_the_timer_reports_each_epoch(caplog):
    trainer = fit(OneWeight(), [1, 1, 1], max_epochs=2, callbacks=[{"name": "epoch_timer"}])
    lines = re.findall(r"(\w+ epoch \d) took \d+\.\d\d s for (\d)", caplog.text)
    assert lines[2:] == [("val epoch 1", "1"), ("train epoch 1", "3")]
    (timer,) = (c for c in trainer.callbacks if isinstance(c, nt.callbacks.EpochTimerCallback))
    assert timer.state_dict()["total_batches"] == {"train": 3, "val": 1, "test": 0, "predict": 0}


def test_the_table_aligns_rows_by_metric_and_can_be_disabled(capsys):
    class Late(OneWeight):
        def on_train_epoch_end(self):
            if self.current_epoch:
                self.log("a/late", 7.0)

    table = {"name": "print_table_metrics", "metric_patterns": ["a*", "sco?e"]}
    fit(Late(), [1], max_epochs=2, callbacks=[table])
    header, _, *rows = capsys.readouterr().out.splitlines()[-4:]
    assert header.split() == ["Epoch", "a/late", "score"]
    assert [row.split() for row in rows] == [["0", "-", "0.5"], ["1", "7", "0"]]
    fit(Late(), [1], callbacks=[table | {"enabled": False}])
    assert capsys.readouterr().out == ""


def test_throughput_blames_the_loader_for_its_own_time_alone():
    class Slow:
        spent = 0.0

        def __getitem__(self, index):
            start = time.monotonic()
            time.sleep(0.005)
            self.spent += time.monotonic() - start
            return torch.ones(1)

        def __len__(self):
            return 4

    train = Slow()
    options = {"log_every_n_steps": 2, "val_check_interval": 1}
    trainer = make_trainer(callbacks=[{"name": "throughput_monitor", "prefix": ""}], **options)
    loaders = [torch.utils.data.DataLoader(data, 2) for data in (train, Slow())]
    start = time.monotonic()
    trainer.fit(OneWeight(), *loaders)
    training_time = time.monotonic() - start - 8 * 0.005
    logged = {name: values[0] for name, values in trainer.logger.values.items()}
    seconds = 2 / logged["batches_per_second"]
    assert logged["samples_per_second"] == pytest.approx(4 / seconds)
    assert train.spent <= logged["data_wait_fraction"] * seconds <= seconds <= training_time


def test_activations_are_saved_under_their_stage_until_the_run_ends(tmp_path):
    from nshutils import ActSave

    class Saving(OneWeight):
        def training_step(self, batch, batch_idx):
            ActSave(x=batch)
            if batch == 9:
                raise ZeroDivisionError
            return super().training_step(batch, batch_idx)

        def validation_step(self, batch, batch_idx):
            ActSave(x=batch)

    fit(Saving(), [2, 3], id="run", callbacks=[{"name": "act_save"}])
    saved = sorted((tmp_path / "nshtrainer_logs/run/activation").rglob("*.npy"))
    found = [(path.parent.name, np.load(path).item()) for path in saved]
    assert found == [("train.validation.x", 0), ("train.x", 2), ("train.x", 3)]
    with pytest.raises(ZeroDivisionError):
        fit(Saving(), [9], callbacks=[{"name": "act_save", "save_dir": "own"}])
    assert not ActSave.is_enabled and len(list(tmp_path.glob("own/*/train.x/*.npy"))) == 1
