"""Built-in callbacks, loggers and profilers can be pickled and deep-copied."""

import copy
import pickle
from pathlib import Path

import pytest
import torch

import nshtrainer as nt
from models import NO_FILES, Model, loader
from nshtrainer import callbacks, configs

either_way = pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda item: pickle.loads(pickle.dumps(item))]
)


def count_call(trainer, module):
    module.calls = getattr(module, "calls", 0) + 1


class Newest(callbacks.CheckpointBase):
    def name(self):
        return "newest"

    def default_filename(self):
        return "{step}"

    def topk_sort_key(self, metadata):
        return metadata.global_step

    def topk_sort_reverse(self):
        return True

    def on_train_end(self, trainer, module):
        self.save_checkpoints(trainer)


class NewestConfig(configs.BaseCheckpointCallbackConfig):
    def create_checkpoint(self, trainer_config, dirpath):
        return Newest(self, dirpath)


def trainer_with_everything(profiler):
    config = nt.TrainerConfig(
        max_epochs=2,
        primary_metric=configs.MetricConfig(monitor="val/loss", mode="min"),
        early_stopping=configs.EarlyStoppingCallbackConfig(patience=9),
        log_norms=configs.NormLoggingCallbackConfig(log_grad_norm=True),
        profiler=profiler,
        callbacks=[
            configs.EMACallbackConfig(decay=0.5),
            configs.EpochTimerCallbackConfig(),
            configs.FiniteChecksCallbackConfig(),
            configs.GradientSkippingCallbackConfig(threshold=1),
            configs.PrintTableMetricsCallbackConfig(),
            configs.ThroughputMonitorConfig(),
            configs.DistributedPredictionWriterConfig(),
            configs.ActSaveConfig(),
            NewestConfig(),
        ],
    )
    live = [
        callbacks.ModelCheckpoint(monitor="val/loss", save_top_k=2, save_last=True),
        callbacks.EarlyStopping("loss", patience=9),
        callbacks.StepIntervalCallback(count_call, interval=5, splits=["train"]),
        callbacks.BasePredictionWriter("epoch"),
    ]
    return nt.Trainer(config, callbacks=live)


@either_way
@pytest.mark.parametrize("profiler", ["simple", "advanced"])
def test_copies_have_the_state_and_go_on_working(duplicate, profiler):
    trainer, model = trainer_with_everything(profiler), Model()
    trainer.fit(model, loader(), loader())
    copies = duplicate(trainer.callbacks)
    for original, copied in zip(trainer.callbacks, copies, strict=True):
        assert (type(copied), copied.state_key) == (type(original), original.state_key)
        for name in ("best_k_models", "averages", "best_score", "wait_count", "skipped_steps"):
            expected = getattr(original, name, None)
            torch.testing.assert_close(getattr(copied, name, None), expected, rtol=0, atol=0)

    score = trainer.validate(model, loader())
    trainer.callbacks, trainer.profiler = copies, duplicate(trainer.profiler)
    assert trainer.validate(model, loader()) == score
    trainer.max_epochs = 3
    trainer.fit(model, loader(), loader())
    assert model.calls == 3
    assert next(c for c in copies if type(c) is Newest).best_model_path.endswith("15.ckpt")


@either_way
def test_a_copy_is_independent(duplicate):
    original = callbacks.EarlyStopping("val/loss")
    original.patience = 7
    copied = duplicate(original)
    nt.Trainer(max_epochs=1, callbacks=[copied], **NO_FILES).fit(Model(), loader(), loader())
    assert copied.patience == 7
    assert copied.best_score < original.best_score


@either_way
def test_a_copied_logger_goes_on_with_the_same_files(duplicate):
    table = nt.loggers.CSVLogger(".", prefix="own")
    table.log_metrics({"x": 1})
    copied = duplicate(table)
    copied.log_metrics({"x": 2})
    copied.save()
    header, *rows = Path(table.log_dir, "metrics.csv").read_text().split()
    assert header == "own-x,step"
    assert [[*map(float, row.split(","))] for row in rows] == [[1, 0], [2, 1]]

    board = nt.loggers.TensorBoardLogger(".", "board")
    board.experiment.add_scalar("before", 1, 0)
    copied = duplicate(board)
    copied.experiment.add_scalar("after", 1, 0)
    copied.save()
    events = b"".join(path.read_bytes() for path in Path(board.log_dir).glob("events*"))
    assert b"before" in events and b"after" in events
