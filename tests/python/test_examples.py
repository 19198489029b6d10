"""Each example, run briefly."""

import gzip
import math
import re
import runpy
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import torch

import nshtrainer as nt

ROOT = Path(__file__).parents[2]
BUILT = ROOT / "build/examples"
IMAGES = Path("/usr/share/datasets/fashion-mnist")
TEXT = Path("/usr/share/games/fortunes/cookie")
SHORT = ["trainer.limit_train_batches=100", "trainer.limit_val_batches=2"]


@pytest.fixture
def example(monkeypatch, capsys):
    """Runs an example by its file's name, and gives its output. Python's run in this process."""
    monkeypatch.syspath_prepend(ROOT / "examples")

    def run(name, *arguments):
        if name.endswith(".cpp"):
            command = [BUILT / name.removesuffix(".cpp"), *arguments]
            result = subprocess.run(command, capture_output=True, text=True, errors="replace")
            if result.returncode:
                raise SystemExit(result.stderr)
            return result.stdout
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def saved(run_id, name="last"):
    return torch.load(f"nshtrainer_logs/{run_id}/checkpoint/{name}.ckpt")


def known_test_images():
    import fashion_mnist_data

    return fashion_mnist_data.load(IMAGES, "t10k").tensors


@pytest.mark.parametrize("name", ["fashion_mnist.cpp", "fashion_mnist.py"])
def test_the_classifier_learns(example, name):
    output = example(name, "trainer.max_epochs=1")
    accuracy, folder = re.search(r"test accuracy: (0\.\d{4})\nrun folder: (.*)\n$", output).groups()
    assert float(accuracy) > 0.8
    assert Path(folder, "checkpoint/last.ckpt").exists()


@pytest.mark.parametrize(
    ("name", "data", "package"),
    [
        ("fashion_mnist.cpp", ".", "dataset-fashion-mnist"),
        ("fashion_mnist.py", ".", "dataset-fashion-mnist"),
        ("char_transformer.cpp", "absent.txt", "fortunes"),
    ],
)
def test_absent_or_damaged_data_says_how_to_get_it(example, name, data, package):
    Path("train-images-idx3-ubyte.gz").write_bytes(gzip.compress(bytes(1000))[:-5])
    with pytest.raises(SystemExit, match=f"apt install {package}"):
        example(name, "--data", data)


def test_the_cpp_example_does_not_link_python():
    listing = subprocess.check_output(["ldd", BUILT / "fashion_mnist"], text=True)
    libraries = [line.split()[0] for line in listing.splitlines()]
    assert "libnshtrainer.so" in libraries
    assert not [name for name in libraries if "python" in name]


def test_cpp_finishes_pythons_run_and_predicts_with_its_best_weights(example):
    example("fashion_mnist.py", "trainer.id=run", "trainer.max_epochs=1", *SHORT)
    last = "nshtrainer_logs/run/checkpoint/last.ckpt"
    example("resume_and_predict.cpp", "--checkpoint", last, "epochs=2")
    assert saved("run")["global_step"] == saved("run")["optimizer_states"][0]["state"][0]["step"]
    assert saved("run")["global_step"] == 200

    net = nt.nn.MLP([784, 256, 128, 10], activation="relu")
    torch.nn.ModuleDict({"net": net}).load_state_dict(saved("run", "best_val_acc")["state_dict"])
    labels = torch.tensor([*map(int, Path("nshtrainer_logs/run/labels.txt").read_text().split())])
    images, truth = known_test_images()
    assert (labels != net(images).argmax(1)).sum() <= 2  # Rounding may decide a near tie.
    assert (labels == truth).float().mean() > 0.7


def test_own_components_are_named_in_either_language_and_cross_between_them(example):
    def steps(name, accuracy):
        callbacks = f'trainer.callbacks=[{{"name": "stop_at_target", "accuracy": {accuracy}}}]'
        resume = ["trainer.id=run", "trainer.ckpt_path=last"]
        example(name, callbacks, "model.optimizer.lr=2e-4", *resume, *SHORT)
        (optimizer,) = saved("run")["optimizer_states"]
        assert optimizer["state"][0].keys() == {"exp_avg"}
        assert optimizer["param_groups"][0]["initial_lr"] == 2e-4
        return saved("run")["global_step"]

    assert steps("custom_components.py", 0.5) == 100
    assert 100 < steps("custom_components.cpp", 0.78) < 800
    metadata = nt.checkpoint.CheckpointMetadata.from_ckpt_path(
        "nshtrainer_logs/run/checkpoint/last.ckpt"
    )
    assert metadata.metrics["val/acc"] >= 0.78


def test_the_transformer_beats_letter_frequencies_and_writes_words(example):
    small = ["model.width=32", "model.layers=1", "model.context=16", "model.optimizer.lr=0.01"]
    output = example("char_transformer.cpp", *small, "trainer.max_steps=250", "trainer.id=run")
    loss, sample = re.search(r"validation loss: (\S+)\n\n(.*)", output, re.DOTALL).groups()
    text = TEXT.read_bytes()
    shares = [count / len(text) for count in Counter(text).values()]
    assert float(loss) < -sum(share * math.log(share) for share in shares) - 0.5
    assert " th" in sample
    assert "EMACallback" in saved("run")["callbacks"]


def test_the_gans_samples_come_to_resemble_clothes(example):
    output = example("gan.py", "epochs=1", "images=12800")
    sheet = Path(re.search(r"samples: (.*)", output)[1]).read_bytes()
    pixels = torch.tensor(list(sheet[-224 * 224 :])).float().view(8, 28, 8, 28)
    means = torch.stack([pixels.mean((0, 2)).flatten(), known_test_images()[0].mean(0)])
    assert means.corrcoef()[0, 1] > 0.4  # Untrained, it is near 0.


@pytest.mark.extras
def test_fine_tuning_lowers_the_loss_on_unseen_text(example):
    short = ["context=32", "trainer.limit_train_batches=16", "trainer.limit_val_batches=4"]
    output = example("fine_tune_gpt2.py", *short, "trainer.enable_checkpointing=false")
    before, after = re.search(r"loss: (\S+) before, (\S+) after", output).groups()
    assert float(after) < float(before) - 0.2
    assert re.search(r"The secret of life is.{10}", output, re.DOTALL)
