"""Event files, as TensorBoard's own reader sees them."""

import math
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from tensorboard.plugins.hparams import metadata
from torch.utils.tensorboard import SummaryWriter

import nshtrainer as nt
from jobs import wait_until
from logging_fixtures import Counting, curve, fit, quiet_config, read_events
from nshtrainer.loggers import TensorBoardLogger, TensorboardLoggerConfig

CPP_TESTS = Path(__file__).parents[2] / "build/tests/cpp/test_loggers"


def hparams_row(folder):
    content = read_events(folder).PluginTagToContent("hparams")[metadata.SESSION_START_INFO_TAG]
    cells = metadata.parse_session_start_info_plugin_data(content).hparams
    return {name: getattr(cell, cell.WhichOneof("kind")) for name, cell in cells.items()}


def event_files(logger):
    return list(Path(logger.log_dir).glob("*tfevents*"))


@pytest.mark.skipif(not CPP_TESTS.exists(), reason="the C++ tests are not built")
def test_tensorboard_reads_what_a_cpp_run_logged(tmp_path):
    command = [CPP_TESTS, "--gtest_filter=Loggers.ByDefaultAreTensorBoardAndCsv"]
    subprocess.run(command, env={"NSHTRAINER_TEST_OUTPUT": str(tmp_path)}, check=True)
    (folder,) = tmp_path.glob("*/run/log/tensorboard/run")
    assert curve(folder, "count") == [(0, 0), (1, 0.5), (2, 1), (3, 1.5)]
    assert hparams_row(folder)["trainer/max_epochs"] == 1
    events = read_events(folder)
    assert events.Tensors("note")[0].tensor_proto.string_val == ["**café**".encode()]
    (histogram,) = events.Histograms("squares")
    assert (histogram.step, histogram.histogram_value.sum) == (4, 30)


def test_the_default_loggers_are_tensorboard_and_then_csv():
    trainer = fit(quiet_config(name=["big", "one"]))
    assert [type(logger).__name__ for logger in trainer.loggers] == [
        "TensorBoardLogger",
        "CSVLogger",
    ]
    assert trainer.log_dir.endswith("/run/log/tensorboard/big one/run")
    assert curve(trainer.log_dir, "count") == [(0, 0), (1, 0.5), (2, 1)]
    row = hparams_row(trainer.log_dir)
    assert row["model/width"] == 2 and not any("environment" in name for name in row)
    assert yaml.safe_load(Path(trainer.log_dir, "hparams.yaml").read_text())["model"] == {
        "width": 2
    }


def test_extreme_values_and_steps_are_read_back():
    logger = TensorBoardLogger(".")
    points = [(-1, 1.5), (0, math.inf), (300, -math.inf), (2**40, 2.0**-100)]
    for step, value in points:
        logger.log_metrics({"é/" + "x" * 200: torch.tensor(value)}, step)
    logger.save()
    assert curve(logger.log_dir, "é/" + "x" * 200) == points


def test_hyperparameters_are_merged_and_keep_their_types():
    logger = TensorBoardLogger(".")
    logger.log_hyperparams({"a": {"lr": 0.1, "on": False}, "sizes": [1, 2], "none": None})
    logger.log_hyperparams({"act": "relu", "limit": math.inf}, {"score": 3})
    logger.save()
    row = hparams_row(logger.log_dir)
    assert row == {"a/lr": 0.1, "a/on": False, "sizes": "[1,2]", "act": "relu", "limit": "inf"}
    assert row["a/on"] is False and curve(logger.log_dir, "score") == [(0, 3)]


@pytest.mark.parametrize("placeholder", [True, False])
def test_the_prefix_and_the_placeholder_metric_are_honoured(placeholder):
    config = quiet_config(
        loggers=[TensorboardLoggerConfig(prefix="gan", default_hp_metric=placeholder)]
    )
    fit(config)
    folder = fit(config).log_dir
    tags = set(read_events(folder).Tags()["scalars"])
    expected = {"gan-count", "gan-epoch", "gan-computed_epoch", "gan-lr-SGD"}
    assert tags == expected | ({"hp_metric"} if placeholder else set())
    assert not placeholder or curve(folder, "hp_metric") == [(0, -1)]


@pytest.mark.parametrize("values", [np.random.default_rng(0).normal(size=999), np.full(4, 7.0)])
def test_a_histogram_agrees_with_numpy(values):
    logger = TensorBoardLogger(".")
    logger.log_histogram("w", np.append(values, [math.nan, math.inf]), 3)
    with pytest.raises(ValueError, match='"bad" has no finite value'):
        logger.log_histogram("bad", [math.nan], 3)
    logger.save()
    found = read_events(logger.log_dir).Histograms("w")[0].histogram_value
    assert (found.min, found.max, found.num) == (values.min(), values.max(), len(values))
    assert (found.sum, found.sum_squares) == pytest.approx((values.sum(), values @ values))
    assert found.bucket == list(np.histogram(values, len(found.bucket))[0])
    assert found.bucket_limit[-1] == pytest.approx(values.max())


def test_after_a_rewind_each_step_appears_once_even_from_the_summary_writer():
    def log(logger, steps, value):
        for step in steps:
            logger.log_metrics({"a": value}, step)
            logger.experiment.add_image("picture", torch.zeros(3, 2, 2), step)
        logger.save()

    first = TensorBoardLogger(".", version="v")
    log(first, range(1, 6), 1)
    mark = first._native.bookmark()
    log(first, [6, 7], 1)
    (name_before,) = event_files(first)
    second = TensorBoardLogger(".", version="v")
    second._native.rewind(mark)
    log(second, range(6, 11), 2)

    assert isinstance(second.experiment, SummaryWriter)
    assert curve(second.log_dir, "a") == [(step, 1 + (step > 5)) for step in range(1, 11)]
    assert [image.step for image in read_events(second.log_dir).Images("picture")] == [
        *range(1, 11)
    ]
    (name_after,) = event_files(second)
    assert name_after > name_before and Path(second.log_dir, "superseded-1.events").stat().st_size


@pytest.mark.parametrize("lost_bytes", [1, 10, 36])
def test_half_an_event_left_by_a_kill_does_not_hide_later_ones(lost_bytes):
    logger = TensorBoardLogger(".")
    logger.log_metrics({"a": 1}, 1)
    logger.log_metrics({"a": 2}, 2)
    logger.save()
    (file,) = event_files(logger)
    file.write_bytes(file.read_bytes()[:-lost_bytes])
    logger.log_metrics({"a": 3}, 3)
    logger.save()
    assert curve(logger.log_dir, "a") == [(1, 1), (3, 3)]


def test_events_reach_the_file_without_a_save():
    logger = TensorBoardLogger(".")
    logger.log_metrics({"a": 1}, 0)
    wait_until(lambda: event_files(logger) and read_events(logger.log_dir).Tags()["scalars"])
    assert curve(logger.log_dir, "a") == [(0, 1)]


def test_the_summary_writer_works_after_it_is_closed():
    logger = TensorBoardLogger(".")
    logger.experiment.close()
    logger.experiment.add_scalar("a", 4, 2)
    logger.experiment.flush()
    assert curve(logger.log_dir, "a") == [(2, 4)] and len(event_files(logger)) == 1


def test_folders_are_those_of_lightning():
    from lightning.pytorch.loggers import TensorBoardLogger as Theirs

    Path("logs/x/version_4").mkdir(parents=True)
    for options in ({}, {"version": "v", "sub_dir": "s"}, {"version": 2}):
        ours, theirs = (cls("logs", "x", **options) for cls in (TensorBoardLogger, Theirs))
        assert (ours.name, ours.version) == (theirs.name, theirs.version)
        for folder in ("save_dir", "root_dir", "log_dir"):
            assert (
                Path(getattr(ours, folder)).absolute() == Path(getattr(theirs, folder)).absolute()
            )


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")
def test_log_graph_records_the_graph_and_leaves_modes_alone():
    model = Counting()
    model.example_input_array = torch.ones(1, 2)
    model.net[0].eval()
    trainer = fit(quiet_config(loggers=[TensorboardLoggerConfig(log_graph=True)]), model)
    assert any(node.op == "aten::linear" for node in read_events(trainer.log_dir).Graph().node)
    assert model.net[1].training and not model.net[0].training
    with pytest.warns(UserWarning, match="example_input_array"):
        fit(logger=nt.loggers.TensorBoardLogger(".", log_graph=True))
