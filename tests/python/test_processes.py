"""Whole programs, in both languages, that are stopped, killed and resumed."""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch

import regression
from jobs import REGRESSION, either_language
from nshtrainer.checkpoint import verify_checkpoint

ROOT = Path(__file__).parents[2]
KILLS = int(os.environ.get("NSHTRAINER_TEST_KILLS", "6"))


def arguments(run_id, **settings):
    settings = {
        "id": run_id,
        "seed": 0,
        "ckpt_path": "last",
        "max_epochs": 3,
        "log_every_n_steps": 1,
        "accumulate_grad_batches": 2,
        "val_check_interval": 3,
        **settings,
    }
    return [f"{key if '.' in key else 'trainer.' + key}={value}" for key, value in settings.items()]


def run(language, run_id, status=0, **settings):
    result = subprocess.run(
        [*REGRESSION[language], *arguments(run_id, **settings)], capture_output=True, text=True
    )
    assert result.returncode == status, result.stderr
    return result


def last(run_id):
    return Path(f"nshtrainer_logs/{run_id}/checkpoint/last.ckpt")


def learned(run_id):
    saved = torch.load(last(run_id))
    return saved["state_dict"], saved["optimizer_states"][0]["state"], saved["global_step"]


def linked_step(run_id):
    link = last(run_id)
    return int(re.search(r"step(\d+)", os.readlink(link))[1]) if link.is_symlink() else -1


def csv(run_id):
    return Path(f"nshtrainer_logs/{run_id}/log/csv/{run_id}/metrics.csv").read_text()


@either_language
def test_a_run_stopped_at_random_updates_equals_an_unbroken_one(language):
    run(language, "whole")
    pick = random.Random(language)
    first, second = sorted(pick.sample(range(4, 20), 2))
    # A C++ program dies of the signal itself, which a shell also reports as 143.
    terminated = 143 if language == "Python" else -signal.SIGTERM
    run(language, "broken", max_steps=pick.randint(1, 2))
    for batch, number, status in (
        (first, signal.SIGTERM, terminated),
        (second + 1, signal.SIGINT, -signal.SIGINT),
    ):
        run(
            language,
            "broken",
            status,
            seed=batch,
            **{"model.signal": int(number), "model.signal_at_batch": batch},
        )
    run(language, "broken", seed=99)
    torch.testing.assert_close(learned("broken"), learned("whole"), rtol=0, atol=0)
    assert csv("broken") == csv("whole")


def test_a_run_crosses_between_the_languages_with_its_buffers_and_optimizer_state():
    model = {"model.batch_norm": "true"}
    regression.main(arguments("whole", **model))
    regression.main(arguments("mixed", max_steps=2, **model))
    run("C++", "mixed", max_steps=7, seed=1, **model)
    assert learned("mixed")[0]["net.0.num_batches_tracked"].dtype == torch.int64
    regression.main(arguments("mixed", seed=2, **model))
    torch.testing.assert_close(learned("mixed"), learned("whole"))


def test_cpp_names_each_weight_of_pythons_that_does_not_fit():
    regression.main(arguments("run", max_steps=1))
    errors = run("C++", "run", status=1, **{"model.batch_norm": "true"}).stderr
    assert "net.0.running_mean: missing" in errors
    assert "net.0.weight: expected shape [4], got [8, 4]" in errors


def test_torch_alone_opens_a_checkpoint():
    run("C++", "run", max_epochs=1)
    step = f"torch.load('{last('run')}')['global_step']"
    script = f"import sys, torch; print({step}, 'nshtrainer' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"4", b"False"]


@either_language
def test_format_1_opens_and_resumes(language):
    saved = shutil.copy(ROOT / "tests/python/data/format_1.ckpt", ".")
    assert torch.load(saved)["nshtrainer"]["format"] == 1
    run(language, "resumed", ckpt_path=saved)
    regression.main(arguments("whole"))
    torch.testing.assert_close(learned("resumed"), learned("whole"))


@pytest.mark.timeout(60 + 5 * KILLS)
def test_a_kill_at_any_moment_leaves_a_last_checkpoint_that_resumes():
    command = [*REGRESSION["C++"], *arguments("run", max_epochs=-1, **{"model.hidden": 20_000})]
    pick, step = random.Random(0), -1
    for _ in range(KILLS):
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as process:
            while linked_step("run") <= step:
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.002)
            time.sleep(pick.uniform(0, 0.1))
            process.kill()
        assert verify_checkpoint(last("run"))
        step, earlier = learned("run")[2], step
        assert step > earlier

    run("C++", "run", max_epochs=-1, max_steps=step + 4, **{"model.hidden": 20_000})
    assert len(list(last("run").with_suffix("").iterdir())) == 2
    assert not list(Path().rglob("*.tmp"))
    header, *rows = (line.split(",") for line in csv("run").splitlines())
    steps = [int(row[header.index("step")]) for row in rows if row[header.index("loss_step")]]
    assert steps == list(range(step + 4))


def test_a_full_disk_is_an_error_that_keeps_the_earlier_checkpoint():
    run("C++", "run", max_epochs=1, **{"model.hidden": 20_000})
    command = [*REGRESSION["C++"], *arguments("run", **{"model.hidden": 20_000})]
    limited = ["bash", "-c", 'trap "" XFSZ; ulimit -f 200; exec "$@"', "limited", *command]
    result = subprocess.run(limited, capture_output=True, text=True)
    assert result.returncode == 1 and "cannot write" in result.stderr
    assert verify_checkpoint(last("run")) and learned("run")[2] == 4


def test_a_read_only_folder_is_an_error_that_keeps_the_earlier_checkpoint():
    run("C++", "run", max_epochs=1)
    last("run").with_suffix("").chmod(0o555)
    # Root may write anywhere, unless it gives that power up.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*unprivileged, *REGRESSION["C++"], *arguments("run")]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1 and "Permission denied" in result.stderr
    assert verify_checkpoint(last("run")) and learned("run")[2] == 4
