"""The real wandb client, offline. What it recorded is read back from its own log."""

import json
import pickle
import struct
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import wandb
from wandb.proto.wandb_internal_pb2 import Record

import nshtrainer as nt
from nshtrainer.cli import main
from nshtrainer.loggers import WandbLogger, WandbLoggerConfig
from small_run import SCORES, Model, config, files_holding, fit, loader

API_KEY = "0123456789abcdef" * 2 + "01234567"


@pytest.fixture(scope="module", autouse=True)
def offline(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WANDB_MODE", "offline")
        patch.setenv("WANDB_ERROR_REPORTING", "false")
        patch.setenv("WANDB_API_KEY", API_KEY)
        for name in ("CACHE", "CONFIG", "DATA"):
            patch.setenv(f"WANDB_{name}_DIR", str(tmp_path_factory.mktemp(name)))
        yield
        wandb.teardown()


@pytest.fixture(autouse=True)
def no_run_left_open():
    yield
    wandb.finish()


def read_log(path):
    """The records of a `.wandb` file, which is a LevelDB log after a header of 7 bytes."""
    data, position, pieces = path.read_bytes(), 7, b""
    while position + 7 <= len(data):
        if (left := -position % 32768) and left < 7:
            position += left
            continue
        _, size, kind = struct.unpack_from("<IHB", data, position)
        pieces += data[position + 7 : position + 7 + size]
        position += 7 + size
        if kind in (1, 4):
            yield Record.FromString(pieces)
            pieces = b""


def recorded(kind):
    logs = sorted(Path().rglob("*.wandb"), key=lambda path: path.stat().st_mtime_ns)
    return [getattr(r, kind) for path in logs for r in read_log(path) if r.HasField(kind)]


def as_dict(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def history():
    return [as_dict(row.item) for row in recorded("history")]


def curve(name):
    return [(row["trainer/global_step"], row[name]) for row in history() if name in row]


def settings():
    return {k: v for change in recorded("config") for k, v in as_dict(change.update).items()}


def uploaded_checkpoints():
    """The step in each uploaded file, and whether it is marked as the best."""
    models = [artifact for artifact in recorded("artifact") if artifact.type == "model"]
    files = (artifact.manifest.contents[0].local_path for artifact in models)
    steps = [torch.load(file)["global_step"] for file in files]
    assert steps == [json.loads(artifact.metadata)["global_step"] for artifact in models]
    return sorted(zip(steps, ("best" in artifact.aliases for artifact in models), strict=True))


def assert_the_fit_is_recorded():
    assert curve("train/loss") == [(step, pytest.approx(1 / (step + 1))) for step in range(6)]
    assert [value for _, value in curve("val/score")] == pytest.approx(SCORES)
    assert settings()["model"] == {"width": 2} and settings()["trainer"]["max_epochs"] == 3


def test_the_run_its_metrics_config_and_every_checkpoint_are_recorded():
    logger = WandbLoggerConfig(log_model="all")
    fit(loggers=[logger], name=["a", "b"], project="p", tags=["t"], notes=["x", "y"])
    run = recorded("run")[0]
    assert (run.run_id, run.display_name, run.project) == ("run1", "a b", "p")
    assert (list(run.tags), run.notes) == (["t"], "- x\n- y")
    assert_the_fit_is_recorded()
    uploaded = uploaded_checkpoints()
    assert [step for step, _ in uploaded] == [2, 2, 4, 4, 6]
    assert max(step for step, best in uploaded if best) == 4
    assert wandb.run is None and [end.exit_code for end in recorded("exit")] == [0]
    assert list(Path("nshtrainer_logs/run1/log/wandb").rglob("*.wandb"))


def test_latest_uploads_what_is_left_and_a_later_entry_point_continues_the_run():
    trainer = fit(loggers=[WandbLoggerConfig(log_model="latest", watch={"log": "all"})])
    trainer.test(dataloaders=loader())
    assert uploaded_checkpoints() == [(4, True), (6, False)]
    assert curve("test/score") == [(6, 0.25)]
    assert {run.run_id for run in recorded("run")} == {"run1"}


def test_the_chosen_module_is_watched_and_the_code_is_sent(tmp_path, monkeypatch):
    class Watched(Model):
        def wandb_log_module(self):
            return self.layer

    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "train.py").write_text("x = 1")
    monkeypatch.setenv("NSHRUNNER_SNAPSHOT_DIR", str(tmp_path / "code"))
    model = Watched()
    fit(model, loggers=[WandbLoggerConfig(watch={"log": "gradients", "log_freq": 1})])
    watched = {name for row in history() for name in row if name.startswith("gradients/")}
    assert any("weight" in name for name in watched) and not any("layer" in n for n in watched)
    (code,) = recorded("artifact")
    assert [entry.path for entry in code.manifest.contents] == ["train.py"]
    assert not model.layer.weight._backward_hooks


@pytest.mark.parametrize("graph", [True, False])
def test_the_configs_own_settings_reach_the_client(graph, tmp_path, monkeypatch):
    # Were `offline` ignored, this would record nothing, and still send nothing.
    monkeypatch.setenv("WANDB_MODE", "disabled")
    monkeypatch.setenv("NSHRUNNER_SNAPSHOT_DIR", str(Path(__file__).parent))
    wandb.teardown()  # The client reads its variables once.
    (tmp_path / "own").mkdir()
    own = {"log_dir": tmp_path / "own", "project": "own", "offline": True, "priority": -1}
    logger = WandbLoggerConfig(**own, log_code=None, watch={"log_graph": graph}, log_model="none")
    try:
        trainer = fit(loggers=[logger, {"name": "csv"}], project="the trainer's")
    finally:
        wandb.teardown()
    assert isinstance(trainer.loggers[1], WandbLogger) and list(Path("own").rglob("*.wandb"))
    assert recorded("run")[0].project == "own"
    assert not recorded("artifact") and any(Path().rglob("*.graph.json")) == graph


def test_without_its_callback_configs_the_logger_brings_no_callbacks():
    def names(**fields):
        trainer = nt.Trainer(config(loggers=[WandbLoggerConfig(**fields)]))
        return {type(c).__name__ for c in trainer.callbacks if "Wandb" in type(c).__name__}

    assert names(watch=None) == {"WandbUploadCodeCallback"}
    assert names(log_code=None) == {"WandbWatchCallback"}
    assert names(enabled=False) == set()


def test_lightnings_class_gives_the_real_run_and_leaves_it_open():
    logger = WandbLogger(project="p", log_model=True, group="g", settings=wandb.Settings(host="h"))
    trainer = fit(loggers=[], keywords={"logger": logger})
    assert trainer.logger.experiment is wandb.run and isinstance(wandb.run, wandb.Run)
    assert pickle.loads(pickle.dumps(logger)).version == wandb.run.id
    logger.log_image("images", [torch.zeros(3, 4, 4)], step=9, caption=["a cat"])
    logger.log_text("words", ["word"], [["hello"]])
    wandb.finish()
    assert_the_fit_is_recorded()
    assert (recorded("run")[0].run_group, recorded("run")[0].host) == ("g", "h")
    assert uploaded_checkpoints() == [(4, True), (6, False)]
    assert "a cat" in json.dumps(history()) and list(Path().rglob("words*.table.json"))


def test_a_failed_fit_ends_its_run_as_failed_with_its_last_checkpoint():
    class Failing(Model):
        def training_step(self, batch, batch_idx):
            self.log("diverged", float("nan"))
            return super().training_step(batch, batch_idx)

        def on_train_batch_end(self, *arguments):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        fit(Failing(), loggers=[WandbLoggerConfig(log_model="all")])
    assert wandb.run is None and [end.exit_code for end in recorded("exit")] == [1]
    assert len(uploaded_checkpoints()) == 1


def test_a_disabled_logger_leaves_the_users_own_run_alone(caplog):
    own = wandb.init(mode="disabled")
    fit(loggers=[WandbLoggerConfig().disable_()])
    assert wandb.run is own and "W&B" not in caplog.text


def test_a_run_that_cannot_open_is_tried_once_and_training_goes_on(caplog, monkeypatch):
    tries, init = [], wandb.init
    monkeypatch.setattr(wandb, "init", lambda **given: tries.append(1) or init(**given))
    assert fit(loggers=[WandbLoggerConfig(project="no/slashes", log_model="all")]).global_step == 6
    assert len(tries) == 1 and "no/slashes" in caplog.text


def test_a_callback_without_the_logger_warns(caplog):
    fit(callbacks=[{"name": "wandb_watch"}, {"name": "wandb_upload_code"}])
    assert caplog.text.count("does nothing without a W&B logger") == 2


def test_the_legacy_service_is_refused():
    with pytest.raises(ValueError, match="no longer has"):
        nt.Trainer(config(loggers=[WandbLoggerConfig().core_(False)]))


def test_without_the_client_it_is_off_unless_asked_for(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "wandb", None)
    assert not WandbLoggerConfig() and "nshtrainer[wandb]" in caplog.text
    with pytest.raises(ImportError, match=r"nshtrainer\[wandb\]"):
        nt.Trainer(config(loggers=[WandbLoggerConfig(enabled=True)]))


def test_no_key_and_no_credential_of_a_git_remote_reaches_a_file(tmp_path):
    remote = "https://ghp_username:hunter2password@example.invalid/repo.git"
    commit = "-c user.name=a -c user.email=a@b commit --allow-empty -qm first"
    for command in ("init -q", f"remote add origin {remote}", commit):
        subprocess.run(["git", *command.split()], check=True)
    wandb.teardown()  # The client looks for the repository once.
    fit(loggers=[WandbLoggerConfig(log_model="all"), {"name": "csv"}])
    assert recorded("run")[0].git.remote_url == "https://example.invalid/repo.git"
    for secret in ("ghp_username", "hunter2password", API_KEY):
        assert not files_holding(tmp_path / "nshtrainer_logs", secret)


def test_the_command_uploads_a_finished_run():
    fit(name=["a"])
    assert main(["upload", "wandb", "run1", "--offline", "--project", "p"]) == 0
    run = recorded("run")[0]
    assert (run.run_id, run.display_name, run.project) == ("run1", "a", "p")
    assert_the_fit_is_recorded()
    assert uploaded_checkpoints() == [(4, True), (6, False)]
