"""The `nshtrainer` command, on runs that the tests make."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import matplotlib.image
import pytest

import nshtrainer as nt
from nshtrainer.cli import main
from small_run import Model, config, fit

RUN = Path("nshtrainer_logs/run1")


@pytest.fixture
def command(capsys):
    def run(*arguments, status=0):
        capsys.readouterr()
        assert main([str(argument) for argument in arguments]) == status
        output = capsys.readouterr()
        return json.loads(output.out) if "--json" in arguments else output.out + output.err

    return run


def test_runs_lists_status_progress_and_the_best_metric(command):
    fit(name=["wide", "net"])
    fit(id="run2", primary_metric={"monitor": "val/score", "mode": "min"}, max_epochs=1)
    first, second = command("runs", "--json")
    assert (first["status"], first["epochs"], first["steps"]) == ("finished", 3, 6)
    assert first["best"]["value"] == pytest.approx(0.9) and second["best"]["value"] == 0.5
    row = command("runs").splitlines()[1].split()
    assert row[:4] + row[6:] == ["run1", "wide", "net", "finished", "3", "6", "val/score", "0.9"]


def test_runs_ranks_by_any_metric(command):
    for run_id, epochs in (("short", 1), ("long", 3), ("middle", 2)):
        fit(id=run_id, max_epochs=epochs)
    ranked = command("runs", "--min", "train/loss", "--json")
    assert [run["id"] for run in ranked] == ["long", "middle", "short"]


@pytest.mark.parametrize(
    "loggers", [[], [{"name": "csv", "prefix": "p"}], [{"name": "csv", "log_dir": "."}]]
)
def test_the_best_metric_is_found_wherever_it_was_logged(command, loggers):
    fit(loggers=loggers)
    assert command("runs", "--json")[0]["best"]["value"] == pytest.approx(0.9)


def test_an_error_and_an_interruption_are_told_apart(command):
    class Failing(Model):
        def on_train_epoch_end(self):
            raise ZeroDivisionError

    class Interrupted(Model):
        def on_train_epoch_end(self):
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(ZeroDivisionError):
        fit(Failing())
    with pytest.raises((KeyboardInterrupt, SystemExit)):
        fit(Interrupted(), id="run2")
    assert [run["status"] for run in command("runs", "--json")] == ["failed", "interrupted"]


def test_a_killed_run_is_not_running_even_if_its_worker_lives_on(command):
    script = f"""
import os, sys
sys.path.append({str(Path(__file__).parent)!r})
import small_run
class Waiting(small_run.Model):
    def on_train_epoch_start(self):
        if self.current_epoch == 2:
            if os.fork() == 0:
                print("waiting", flush=True)
            sys.stdin.read()
            os._exit(0)
small_run.fit(Waiting(), loggers=[dict(name="csv", flush_logs_every_n_steps=1)])
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        assert process.stdout.readline() == b"waiting\n"
        assert command("runs", "--json")[0]["status"] == "running"
        process.kill()
        process.wait()
        (run,) = command("runs", "--json")
        assert run["status"] == "killed" and run["steps"] > 0


@pytest.mark.parametrize("mode", ["fast_dev_run", "barebones"])
def test_a_run_without_a_folder_is_given_none(mode):
    quiet = {"log_every_n_steps": None, "enable_progress_bar": None, "enable_model_summary": None}
    fit(**{mode: True}, **quiet)
    assert not list(Path().rglob("run.json"))


def test_a_damaged_run_is_left_out_and_a_torn_row_is_ignored(command, caplog):
    fit()
    shutil.copytree(RUN, "nshtrainer_logs/copy", symlinks=True)
    (RUN / "run.json").write_text("[]")
    with next(Path("nshtrainer_logs/copy").rglob("metrics.csv")).open("a") as file:
        file.write("9,9,9,9")
    (run,) = command("runs", "--json")
    assert run["best"]["value"] == pytest.approx(0.9) and "not the record of a run" in caplog.text


def test_names_cannot_steer_the_terminal(command):
    fit(name=["\x1b[2Jgone\n"])
    assert r"\x1b[2Jgone\n" in command("runs") and "\x1b" not in command("show", "run1")


def test_show_gives_a_runs_config_metrics_and_environment(command):
    fit(Model(width=5))
    shown = command("show", "run", "--json")
    assert shown["config"]["model"] == {"width": 5} and shown["environment"]["cwd"] == os.getcwd()
    expected = {"last": 0.7, "min": 0.5, "max": 0.9, "step": 5}
    assert shown["metrics"]["val/score"] == pytest.approx(expected)
    text = command("show", RUN)
    assert "trainer.max_epochs" in text and "trainer.num_nodes" not in text
    assert "trainer.num_nodes" in command("show", RUN, "--all")


def test_show_reads_a_checkpoint_with_or_without_its_metadata(command):
    fit()
    best = RUN / "checkpoint/best_val_score.ckpt"
    shown = command("show", best, "--json")
    assert shown["metrics"]["val/score"]["value"] == pytest.approx(0.9)
    bare = command("show", shutil.copy(best, "bare.ckpt"), "--json")
    assert bare["summary"]["global_step"] == 4 and bare["config"] == shown["config"]
    assert "val/score" in command("show", best) and "model.width" in command("show", "bare.ckpt")


def test_diff_lists_only_what_differs(command):
    fit(limit_val_batches=1)
    fit(Model(width=3), id="run2", limit_val_batches=1.0)
    assert command("diff", "run1", "run2", "--json") == {
        "model.width": {"a": 2, "b": 3},
        "trainer.limit_val_batches": {"a": 1, "b": 1.0},
    }
    assert "the same" in command("diff", "run1", RUN / "checkpoint/last.ckpt")


def test_verify_finds_damaged_and_missing_checkpoints(command):
    fit()
    assert [item["status"] for item in command("verify", "run1", "--json")] == ["ok", "ok"]
    best, last = (path.resolve() for path in sorted(RUN.glob("checkpoint/*.ckpt")))
    best.write_bytes(best.read_bytes()[:-1] + b"!")
    assert best.name in command("verify", best, status=1)
    last.unlink()
    found = {Path(r["path"]).name: r["status"] for r in command("verify", "--json", status=1)}
    assert found == {best.name: "damaged", last.name: "missing"}


def test_plot_draws_each_run_and_the_chosen_metrics(command):
    fit(name=["$a^$"])
    fit(id="run2")
    command("plot", "run1", "run2", "--log")
    assert matplotlib.image.imread("curves.png").std() > 0
    command("plot", "run1", "run2", "-m", "val/*", "-o", "val.svg")
    ElementTree.parse("val.svg")
    drawn = Path("val.svg").read_text()
    assert all(f"<!-- {text} -->" in drawn for text in ("val/score", "$a^$", "run2", "0.9"))
    assert "train/loss" not in drawn


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("show nothing", "neither a run's folder nor an id"),
        ("show run", "could be any of"),
        ("show nshtrainer_logs/.gitignore", ".gitignore"),
        ("runs nowhere", "not a folder"),
        ("plot run1 -m nothing", "there are: "),
        ("plot run1 -o curves.txt", ".png or .svg"),
        ("schema Nothing", "not a config class"),
    ],
)
def test_bad_input_gets_a_message(command, arguments, message):
    fit(max_epochs=1)
    fit(max_epochs=1, id="run2")
    assert message in command(*arguments.split(), status=1)


def test_the_schema_checks_a_config_file(command):
    validator = jsonschema.Draft202012Validator(json.loads(command("schema")))
    saved = json.loads(config().to_json_str())
    assert validator.is_valid(saved) and not validator.is_valid(saved | {"max_epochs": "many"})
    assert "monitor" in json.loads(command("schema", "nshtrainer:MetricConfig"))["properties"]


def test_cmake_finds_the_package_in_the_folder_that_is_printed(command):
    Path("CMakeLists.txt").write_text(f"""
cmake_minimum_required(VERSION 3.22)
project(outside CXX)
find_package(nshtrainer {nt.__version__} REQUIRED)
add_executable(outside outside.cpp)
target_link_libraries(outside nshtrainer::nshtrainer)
""")
    Path("outside.cpp").write_text("""
#include <nshtrainer/support/files.hpp>
int main() { nt::write_file("proof", "linked"); }
""")
    folder = command("--cmake-dir").strip()
    configure = ["cmake", "-B", "build", f"-Dnshtrainer_DIR={folder}"]
    for step in (configure, ["cmake", "--build", "build"], ["build/outside"]):
        subprocess.run(step, check=True)
    assert Path("proof").read_text() == "linked"
