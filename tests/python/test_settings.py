"""Small settings that no larger test turns, each against a result worked out by hand."""

import math
from datetime import timedelta
from pathlib import Path

import pytest
import torch

import nshtrainer as nt
from callback_fixtures import OneWeight, fit, make_trainer, numbers
from nshtrainer import configs

SCORE = {"monitor": "score", "mode": "min"}
FOLDER = Path("nshtrainer_logs/run/checkpoint")


@pytest.mark.parametrize(
    ("clipping", "gradient"),
    [
        ({"value": 1}, [0.6, 0.8]),
        ({"value": 3.5, "algorithm": "value"}, [3, 3.5]),
        ({"value": 1, "enabled": False}, [3, 4]),
    ],
)
def test_the_clipping_config_limits_the_gradient(clipping, gradient):
    model = OneWeight()
    model.weight = torch.nn.Parameter(torch.zeros(2))
    trainer = make_trainer(gradient_clipping=configs.GradientClippingConfig(**clipping))
    trainer.fit(model, numbers([3, 4]))
    assert (model.weight / -0.5).tolist() == pytest.approx(gradient, rel=1e-5)


def test_the_clipping_config_is_refused_under_manual_optimization():
    model = OneWeight()
    model.automatic_optimization = False
    with pytest.raises(ValueError, match="clip"):
        fit(model, [1], gradient_clipping={"value": 1})


@pytest.mark.parametrize(
    ("plugin", "dtype"),
    [
        (configs.DoublePrecisionPluginConfig(), torch.float64),
        (configs.HalfPrecisionPluginConfig(precision="bf16-true"), torch.bfloat16),
        (configs.HalfPrecisionPluginConfig(precision="16-true"), torch.float16),
    ],
)
def test_a_precision_plugin_sets_the_type(plugin, dtype):
    model = OneWeight()
    fit(model, [1], plugins=[plugin], accelerator=configs.CPUAcceleratorConfig())
    assert (model.weight.dtype, model.weight.item()) == (dtype, 0.5)


@pytest.mark.parametrize(
    ("fields", "dtype"),
    [
        ({"precision": "bf16-mixed"}, torch.bfloat16),
        ({"precision": "fp16-mixed"}, torch.bfloat16),  # On a CPU, as in Lightning.
        (
            {"plugins": [{"name": "mixed_precision", "precision": "16-mixed", "device": "cpu"}]},
            torch.float16,
        ),
        (
            {"plugins": [{"name": "mixed_precision", "precision": "bf16-mixed", "device": "cpu"}]},
            torch.bfloat16,
        ),
        ({"plugins": [{"name": "fsdp_precision", "precision": "bf16-mixed"}]}, torch.bfloat16),
        ({"plugins": [{"name": "deepspeed_precision", "precision": "bf16-mixed"}]}, torch.bfloat16),
        ({"plugins": [{"name": "deepspeed_precision", "precision": "32-true"}]}, torch.float32),
    ],
)
def test_mixed_precision_narrows_the_products_and_not_the_weights(fields, dtype):
    class Multiplying(OneWeight):
        def predict_step(self, batch, batch_idx):
            return torch.mm(self.weight[None], batch[None]).dtype, self.weight.dtype

    trainer = make_trainer(accelerator="cpu", **fields)
    assert trainer.predict(Multiplying(), numbers(1)) == [(dtype, torch.float32)]


@pytest.mark.parametrize(
    ("limit", "steps"),
    [
        ("00:00:00:00", 1),
        ({"seconds": 0}, 1),
        (timedelta(0), 1),
        ("01:00:00:00", 3),
        ({"hours": 1}, 3),
        (timedelta(hours=1), 3),
    ],
)
def test_each_form_of_time_limit_ends_the_fit_once_it_has_passed(limit, steps):
    assert fit(OneWeight(), [1, 1, 1], max_time=limit).global_step == steps


@pytest.mark.parametrize("on", [True, False])
def test_evaluation_runs_in_inference_mode_unless_told_not_to(on):
    class Asking(OneWeight):
        def predict_step(self, batch, batch_idx):
            return torch.is_inference_mode_enabled(), torch.is_grad_enabled()

    assert make_trainer(inference_mode=on).predict(Asking(), numbers(1)) == [(on, False)]


def test_kernel_settings_reach_torch(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", False)
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    try:
        make_trainer(benchmark=True, set_float32_matmul_precision="high")
        assert torch.backends.cudnn.benchmark and torch.get_float32_matmul_precision() == "high"
        make_trainer(deterministic="warn")
        assert torch.is_deterministic_algorithms_warn_only_enabled()
        assert torch.are_deterministic_algorithms_enabled() and not torch.backends.cudnn.benchmark
        make_trainer(deterministic=True)
        assert torch.are_deterministic_algorithms_enabled()
        assert not torch.is_deterministic_algorithms_warn_only_enabled()
    finally:
        make_trainer(deterministic=False, set_float32_matmul_precision="highest")
    assert not torch.are_deterministic_algorithms_enabled()


def test_testing_and_prediction_keep_to_their_limits():
    model, trainer = OneWeight(), make_trainer(limit_test_batches=3, limit_predict_batches=0.5)
    trainer.test(model, numbers(0, 0, 0, 0))
    assert (len(model.validated), len(trainer.predict(model, numbers(0, 0, 0, 0)))) == (3, 2)


def test_lightning_kwargs_win_over_the_additional_ones_and_may_hold_live_objects():
    trainer = fit(
        OneWeight(),
        [1],
        id="run",
        additional_lightning_kwargs={"max_epochs": 9, "min_epochs": 2},
        lightning_kwargs={"max_epochs": 3, "callbacks": [nt.Callback()]},
    )
    assert (trainer.min_epochs, trainer.global_step) == (2, 3)
    assert nt.Trainer.hparams_from_checkpoint(FOLDER / "last.ckpt").max_epochs == 3


def test_the_runs_folder_can_be_renamed_and_need_not_be_the_default_root():
    trainer = fit(OneWeight(), [1], id="run", directory={"logdir_basename": "runs"})
    assert Path(trainer.default_root_dir) == Path.cwd() / "runs/run"
    assert Path("runs/run/checkpoint/last.ckpt").exists() and not FOLDER.exists()
    assert Path(make_trainer(auto_set_default_root_dir=False).default_root_dir) == Path.cwd()


@pytest.mark.parametrize("bar", [False, True])
def test_barebones_shows_progress_only_when_told_to(bar, capsys):
    config = {"barebones": True, "experimental_barebones_progress_bar_enabled": bar}
    nt.Trainer(config, max_epochs=1).fit(OneWeight(), numbers(1))
    assert ("Epoch 0" in capsys.readouterr().out) == bar


def test_the_checkpoint_of_an_error_takes_the_given_folder_and_name():
    saver = configs.OnExceptionCheckpointCallbackConfig(dirpath="crashes", filename="boom")
    with pytest.raises(IndexError):
        fit(OneWeight([1]), [1], max_epochs=2, callbacks=[saver])
    assert len(list(Path("crashes").rglob("boom_*.ckpt"))) == 1


def test_best_and_early_stopping_need_no_logger_and_a_plain_fit_warns_of_nothing(caplog):
    model = OneWeight([3, 1, 2, 0])
    trainer = nt.Trainer(
        {"primary_metric": SCORE, "early_stopping": {"patience": 1}}, logger=False, max_epochs=4
    )
    trainer.fit(model, numbers(1), numbers(0))
    assert (trainer.global_step, model.weight) == (3, -0.5)
    assert trainer.predict(model, numbers(0), ckpt_path="best") == [0]
    assert [record.message for record in caplog.records if record.levelname != "INFO"] == []


def test_a_module_with_no_hyperparameters_is_saved_before_any_run_and_comes_back():
    class Bare(nt.LightningModuleBase[nt.Config]):
        hparams_cls = classmethod(lambda cls: nt.Config)

    trainer = make_trainer()
    trainer.strategy.connect(Bare({}))
    trainer.save_checkpoint("bare.ckpt")
    assert Bare.from_checkpoint("bare.ckpt").hparams == nt.Config()
    assert nt.checkpoint.CheckpointMetadata.from_ckpt_path("bare.ckpt").start_timestamp is None


def test_a_nan_loss_is_logged_as_it_is():
    class Logging(OneWeight):
        def training_step(self, batch, batch_idx):
            self.log("loss", batch)
            return super().training_step(batch, batch_idx)

    logged = fit(Logging(), [1, 1, math.nan, 1]).logger.values["loss"]
    assert logged == pytest.approx([1, 1, math.nan, 1], nan_ok=True)


@pytest.mark.parametrize(
    ("off", "left"), [("none_grads", "NaN in its gradient"), ("nonfinite_grads", "no gradient")]
)
def test_either_finite_check_can_be_turned_off(off, left, caplog):
    model = OneWeight()
    model.unused = torch.nn.Parameter(torch.ones(1))
    fit(model, [math.nan], callbacks=[{"name": "finite_checks", off: False}])
    (message,) = (record.message for record in caplog.records if record.levelname == "ERROR")
    assert message.endswith(left)


def test_the_rate_monitors_config_adds_momentum_and_decay_at_its_interval():
    monitor = {"logging_interval": "epoch", "log_momentum": True, "log_weight_decay": True}
    logged = fit(OneWeight(), [1, 1, 1], lr_monitor=monitor).logger.values
    assert [logged[f"lr-SGD{end}"] for end in ("", "-momentum", "-weight_decay")] == [
        [0.5],
        [0],
        [0],
    ]
