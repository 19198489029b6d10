"""The real huggingface_hub client, against a server on loopback."""

import io
import json
import threading
from pathlib import Path

import pytest
import torch
from huggingface_hub import HfApi, constants

import nshtrainer as nt
from hub_server import TOKEN, Hub
from nshtrainer.cli import main
from nshtrainer.hub import HFHubCallback, HuggingFaceHubConfig
from nshtrainer.hub.repository import repository_name
from small_run import files_holding, fit

CHECKPOINTS = Path("nshtrainer_logs/run1/checkpoint")

# The client gets this warning from its own HTTP library.
pytestmark = pytest.mark.filterwarnings("ignore:Use .content=:DeprecationWarning")


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    server = Hub()
    # The client reads its variables once, when it is imported.
    for name, value in {
        "ENDPOINT": server.url,
        "HF_TOKEN_PATH": str(tmp_path / "no_token"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_XET": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }.items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("HF_TOKEN", "not_the_token")
    assert HfApi().endpoint == server.url
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.accepting.set()
    server.shutdown()
    server.server_close()


def enabled(**fields):
    return HuggingFaceHubConfig(**{"enabled": True, "token": TOKEN} | fields)


def kept_files():
    files = [path for path in CHECKPOINTS.rglob("*") if path.is_file() and not path.is_symlink()]
    assert len(files) >= 4
    return {f"checkpoints/{path.relative_to(CHECKPOINTS)}": path.read_bytes() for path in files}


class Release(nt.Callback):
    """Has the server hold every upload until training is over."""

    def __init__(self, hub):
        self.hub = hub
        hub.accepting.clear()

    def on_fit_end(self, trainer, pl_module):
        self.uploaded_while_training = any(self.hub.repositories.values())
        self.hub.accepting.set()


@pytest.fixture
def code(tmp_path, monkeypatch):
    (tmp_path / "code" / ".git").mkdir(parents=True)
    for name in ("train.py", ".env", ".git/config"):
        (tmp_path / "code" / name).write_text("x = 1")
    monkeypatch.setenv("NSHRUNNER_SNAPSHOT_DIR", str(tmp_path / "code"))


@pytest.mark.parametrize("background", [True, False])
def test_the_config_code_and_checkpoints_arrive_without_the_token(hub, code, tmp_path, background):
    fit(hf_hub=enabled(save_in_background=background), project="My project", name=["a/b", "c"])
    assert hub.visibility == {"ada/My-project-a-b-c-run1": "private"}
    files = hub.repositories["ada/My-project-a-b-c-run1"]
    assert nt.TrainerConfig.from_json_str(files["config.json"].decode()).max_epochs == 3
    assert [path for path in files if path.startswith("code/")] == ["code/train.py"]
    assert kept_files().items() <= files.items()
    # Three last and two best ones, of which the Hub is sent three and copies two.
    assert sum(path.endswith(".ckpt") for path in files) == 5 and len(hub.blobs_offered) == 3
    assert not files_holding(tmp_path, TOKEN)
    assert not any(TOKEN.encode() in content for content in files.values())


def test_training_does_not_wait_and_pruning_spoils_no_upload(hub):
    release = Release(hub)
    fit(hf_hub=enabled(), keywords={"callbacks": [release]})
    assert not release.uploaded_while_training
    last = [v for k, v in hub.repositories["ada/run1"].items() if "/last/" in k and ".ckpt" in k]
    assert [torch.load(io.BytesIO(content))["global_step"] for content in last] == [2, 4, 6]


def test_a_long_backlog_loses_only_pruned_checkpoints(hub, caplog):
    fit(hf_hub=enabled(), max_epochs=20, keywords={"callbacks": [Release(hub)]})
    files = hub.repositories["ada/run1"]
    assert kept_files().items() <= files.items()
    assert sum(path.endswith(".ckpt") for path in files) <= 10 and "too slow" in caplog.text


@pytest.mark.parametrize("part", ["config", "code", "checkpoints"])
def test_each_part_can_be_left_out(hub, code, part):
    fit(hf_hub=enabled(**{f"save_{part}": False}), max_epochs=1)
    uploaded = {Path(Path(path).parts[0]).stem for path in hub.repositories["ada/run1"]}
    assert uploaded == {"config", "code", "checkpoints"} - {part}


def test_training_waits_for_uploads_that_are_not_in_the_background(hub):
    class Look(nt.Callback):
        def on_fit_start(self, trainer, pl_module):
            assert "config.json" in hub.repositories["ada/run1"]
            assert not any("nshtrainer-hub" in thread.name for thread in threading.enumerate())

    fit(hf_hub=enabled(save_in_background=False), max_epochs=1, keywords={"callbacks": [Look()]})


def test_a_config_among_the_callbacks_uses_its_own_namespace(hub, tmp_path):
    own = enabled(auto_create={"namespace": "lab", "private": False})
    fit(callbacks=[own], hf_hub={"auto_create": {"namespace": "other"}})
    assert hub.visibility == {"lab/run1": "public"} and not files_holding(tmp_path, TOKEN)


def test_two_configs_give_one_callback():
    trainer = nt.Trainer(nt.TrainerConfig(hf_hub=enabled(), callbacks=[enabled()]))
    assert sum(isinstance(callback, HFHubCallback) for callback in trainer.callbacks) == 1


@pytest.mark.parametrize("background", [True, False])
def test_a_refused_upload_only_warns(hub, caplog, background):
    hub.refuses_commits = True
    assert fit(hf_hub=enabled(save_in_background=background)).global_step == 6
    assert "the storage limit is reached" in caplog.text and kept_files()


def test_without_auto_create_a_missing_repository_stays_missing(hub, caplog):
    assert fit(hf_hub=enabled(auto_create={"enabled": False})).global_step == 6
    assert not hub.repositories and "cannot upload the config" in caplog.text


def test_a_checkpoint_outside_the_runs_folder_is_skipped(hub, caplog):
    class Save(nt.Callback):
        def on_train_end(self, trainer, pl_module):
            trainer.save_checkpoint("elsewhere.ckpt")

    fit(hf_hub=enabled(), keywords={"callbacks": [Save()]})
    assert not any("elsewhere" in path for path in hub.repositories["ada/run1"])
    assert "elsewhere.ckpt is not uploaded" in caplog.text


@pytest.mark.parametrize("token", [None, "hf_wrong", "hf_wrong\nhf_malformed"])
def test_a_failed_login_warns_raises_or_is_silent(hub, caplog, token):
    fit(hf_hub=enabled(token=token, on_login_error="ignore"))
    assert "log in" not in caplog.text
    fit(hf_hub=enabled(token=token), id="run2")
    with pytest.raises(ValueError, match="cannot log in") as error:
        fit(hf_hub=enabled(token=token, on_login_error="error"))
    assert "cannot log in" in caplog.text and not hub.repositories
    assert "hf_wrong" not in caplog.text + str(error.value)


def test_a_fast_dev_run_uploads_nothing(hub):
    fit(hf_hub=enabled(), fast_dev_run=True)
    assert not hub.repositories


def test_a_long_name_gives_way_to_the_id():
    assert repository_name("p", "n" * 200, "abc") == "p-" + "n" * 90 + "-abc"
    assert repository_name(None, "é!", "") == "default-repo-name"


def test_the_command_uploads_a_finished_run(hub, monkeypatch, capsys):
    fit()
    assert main(["upload", "hub", "run1"]) == 1 and "Invalid user token" in capsys.readouterr().err
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert main(["upload", "hub", "run1", "--namespace", "lab"]) == 0
    files = hub.repositories["lab/run1"]
    assert json.loads(files.pop("config.json"))["id"] == "run1" and files == kept_files()
    assert hub.visibility == {"lab/run1": "private"}
