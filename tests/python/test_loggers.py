"""The CSV and ActSave loggers, users' own, and how the trainer treats them all."""

import math
import warnings
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
import yaml

import nshtrainer as nt
from jobs import wait_until
from logging_fixtures import Counting, batches, curve, fit, quiet_config, read_csv, run_folder
from nshtrainer.loggers import CSVLogger, CSVLoggerConfig, TensorboardLoggerConfig


class Recording(nt.loggers.Logger):
    def __init__(self):
        self.calls = []

    def log_metrics(self, metrics, step=None):
        self.calls.append((metrics["count"], step))

    def log_hyperparams(self, params):
        self.calls.append(params["model"])

    def finalize(self, status):
        self.calls.append(status)


@nt.loggers.logger_registry.register
class RecordingConfig(nt.loggers.LoggerConfigBase):
    name: Literal["recording"] = "recording"

    def create_logger(self, trainer_config):
        return Recording()


def test_a_resumed_csv_has_each_step_once_under_one_header():
    first = CSVLogger(".", version=0)
    for step in range(1, 8):
        first.log_metrics({"a": step}, step)
        if step == 5:
            mark = first._native.bookmark()
    first.save()
    second = CSVLogger(".", version=0)
    second._native.rewind(mark)
    for step in range(6, 11):
        second.log_metrics({"a": -step} | ({"new": 0.1} if step >= 8 else {}), step)
    second.save()

    rows = read_csv(second.log_dir)
    assert [row["step"] for row in rows] == [str(step) for step in range(1, 11)]
    assert [float(row["a"]) for row in rows] == [1, 2, 3, 4, 5, -6, -7, -8, -9, -10]
    assert [row["new"] for row in rows] == [""] * 7 + ["0.1"] * 3
    assert [row["step"] for row in read_csv(second.log_dir, "superseded-1.csv")] == ["6", "7"]


def test_names_stay_text_in_a_spreadsheet_and_numbers_are_exact():
    names = ["=cmd|' /C calc'!A0", "+1", " @x", "-y", 'a,"b"', "c;=d", "two\nlines"]
    for value in (0.1 + 0.2, math.inf):
        logger = CSVLogger(".", version=0)
        logger.log_metrics(dict.fromkeys(names, value), 0)
        logger.save()
    first, second = read_csv(logger.log_dir)
    expected = {"'" + name for name in names[:4]} | {'a,"b"', "c;=d", "two?lines"}
    assert set(first) == expected | {"step"}
    assert {(float(first[name]), float(second[name])) for name in expected} == {
        (0.1 + 0.2, math.inf)
    }


def test_pyyaml_reads_the_hyperparameters_back():
    texts = ["no", "1e3", "null", "~", "", "a: b", "a #b", "x\ny", "é", "2020-01-01", "z ", "a\x1b"]
    values = {"texts": texts, "numbers": [1e-5, 1e22, 3.0, -7, math.inf], "on": True, "none": None}
    values |= {"nested": {"empty": {}, "list": [[], {"1": 2}]}, "long": "x" * 300}
    logger = CSVLogger(".")
    logger.log_hyperparams(values)
    logger.save()
    assert repr(yaml.safe_load(Path(logger.log_dir, "hparams.yaml").read_text())) == repr(values)


def test_the_csv_is_lightnings_and_lightnings_own_loggers_work():
    from lightning.pytorch import loggers

    theirs, board = loggers.CSVLogger("a", prefix="p"), loggers.TensorBoardLogger("b")
    ours = CSVLogger("c", prefix="p")
    trainer = nt.Trainer(logger=[theirs, board, ours], max_epochs=1, log_every_n_steps=1)
    trainer.fit(Counting(), batches(3))
    assert trainer.loggers == [theirs, board, ours] and trainer.log_dir == theirs.log_dir
    assert read_csv(ours.log_dir) == read_csv(theirs.log_dir) != []
    assert curve(board.log_dir, "count") == [(0, 0), (1, 0.5), (2, 1)]


def test_loggers_are_ordered_by_priority_and_a_registered_one_hears_everything():
    configs = [
        CSVLoggerConfig(),
        {"name": "recording"},
        TensorboardLoggerConfig(priority=-1),
        RecordingConfig(priority=9, enabled=False),
        RecordingConfig(priority=1),
    ]
    trainer = fit(quiet_config(loggers=configs), steps=2)
    names = [type(logger).__name__ for logger in trainer.loggers]
    assert names == ["Recording", "CSVLogger", "Recording", "TensorBoardLogger"]
    assert trainer.logger.calls == [{"width": 2}, (0, 0), (0.5, 1), "success"]


def test_the_base_folder_can_be_renamed_or_replaced(tmp_path):
    class Renamed(CSVLoggerConfig):
        def resolve_logger_dirname(self):
            return "tables"

    trainer = fit(quiet_config(loggers=[Renamed(), CSVLoggerConfig(log_dir=tmp_path)]))
    assert read_csv(run_folder(trainer) / "log/tables/run") == read_csv(tmp_path / "run") != []


def test_tensorboard_and_actsave_take_the_fields_of_every_logger(tmp_path):
    board = TensorboardLoggerConfig(log_dir=tmp_path)
    for fields, names in [
        ({"priority": 3}, ["ActSaveLogger", "TensorBoardLogger"]),
        ({"enabled": False}, ["TensorBoardLogger"]),
    ]:
        config = quiet_config(loggers=[board, {"name": "actsave", **fields}])
        assert [type(logger).__name__ for logger in nt.Trainer(config).loggers] == names
    assert nt.Trainer(config).log_dir == str(tmp_path / "run")
    assert nt.Trainer(quiet_config(loggers=[board.disable_()])).loggers == []


def test_the_csv_is_written_at_its_interval_with_no_save():
    trainer = nt.Trainer(quiet_config(loggers=[CSVLoggerConfig(flush_logs_every_n_steps=3)]))
    for step in range(3):
        trainer.logger.log_metrics({"a": 1}, step)
    file = Path(trainer.log_dir, "metrics.csv")
    wait_until(lambda: file.exists() and file.read_text().endswith(",2\n"))


def test_failing_loggers_warn_once_each_in_the_message_file_too_and_training_goes_on(caplog):
    class Failing(Recording):
        def log_metrics(self, metrics, step=None):
            raise ConnectionError("no route")

    Path("file").touch()
    sound = Recording()
    loggers = [Failing(), CSVLogger("file"), nt.loggers.TensorBoardLogger("file"), sound]
    trainer = fit(logger=loggers)
    assert trainer.global_step == 3 and len(sound.calls) == 5
    saved = (run_folder(trainer) / "stdio/nshtrainer.log").read_text()
    for name in ("Failing", "csv", "tensorboard"):
        complaint = f"the {name} logger failed, and the run goes on"
        assert caplog.text.count(complaint) == saved.count("warning: " + complaint) == 1
    assert "no route" in saved


def test_ctrl_c_in_a_logger_ends_the_run():
    class Interrupted(Recording):
        def log_metrics(self, metrics, step=None):
            raise KeyboardInterrupt

    logger = Interrupted()
    with pytest.raises(KeyboardInterrupt):
        fit(logger=logger)
    assert logger.calls[-1] == "failed"


@pytest.mark.parametrize("fast_dev_run", [False, True])
def test_the_message_file_has_the_error_unless_the_run_writes_nothing(fast_dev_run, tmp_path):
    class Broken(Counting):
        def training_step(self, batch):
            raise KeyError("the cause")

    with pytest.raises(KeyError):
        fit(quiet_config(fast_dev_run=fast_dev_run), Broken())
    if fast_dev_run:
        assert not list(tmp_path.iterdir())
    else:
        (file,) = tmp_path.glob("*/run/stdio/nshtrainer.log")
        assert "error: fit failed: KeyError: 'the cause'" in file.read_text()


def test_the_actsave_logger_comes_last_and_hands_over_everything(tmp_path):
    from nshutils import ActSave

    config = quiet_config(
        loggers=[CSVLoggerConfig()], actsave_logger=nt.configs.ActSaveLoggerConfig()
    )
    assert [logger.name for logger in config.enabled_loggers()] == ["csv", "actsave"]
    with ActSave.enabled(tmp_path / "acts"):
        assert isinstance(fit(config).loggers[1], nt.loggers.ActSaveLogger)
    saved = tmp_path / "acts/0000"
    assert [np.load(file) for file in sorted(saved.glob("count/*"))] == [0, 0.5, 1]
    hyperparameters = np.load(saved / "hyperparameters/0000.npy", allow_pickle=True).item()
    assert hyperparameters["model"] == {"width": 2}
    with pytest.raises(ValueError, match="log_dir: ActSave writes"):
        nt.configs.ActSaveLoggerConfig(log_dir=tmp_path)


def test_pythons_messages_and_warnings_reach_the_runs_folder_once():
    class Talking(Counting):
        def on_train_start(self):
            nt.utilities.rank_zero_info("%d apples", 3)
            warnings.warn("careful", stacklevel=1)

    show = warnings.showwarning
    with pytest.warns(UserWarning, match="careful"):
        trainer = fit(model=Talking())
    trainer.validate(dataloaders=batches(1), ckpt_path="last")
    text = (run_folder(trainer) / "stdio/nshtrainer.log").read_text()
    for line in ("info: 3 apples", "warning: UserWarning: careful", "info: restoring from"):
        assert text.count(line) == 1
    assert warnings.showwarning is show
