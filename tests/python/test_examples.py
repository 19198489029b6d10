import gzip
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CPP = [ROOT / "build/examples/fashion_mnist"]
either_example = pytest.mark.parametrize(
    "example", [CPP, [sys.executable, ROOT / "examples/fashion_mnist.py"]], ids=["C++", "Python"]
)


@either_example
def test_the_classifier_learns(example):
    output = subprocess.check_output([*example, "trainer.max_epochs=1"], text=True)
    accuracy, folder = re.search(r"test accuracy: (0\.\d{4})\nrun folder: (.*)\n$", output).groups()
    assert float(accuracy) > 0.8
    assert Path(folder, "checkpoint/last.ckpt").exists()


@either_example
def test_damaged_data_says_how_to_get_it(example):
    Path("train-images-idx3-ubyte.gz").write_bytes(gzip.compress(bytes(1000))[:-5])
    result = subprocess.run([*example, "--data", "."], capture_output=True, text=True)
    assert result.returncode == 1
    assert "apt install dataset-fashion-mnist" in result.stderr


def test_the_cpp_example_does_not_link_python():
    libraries = [
        line.split()[0] for line in subprocess.check_output(["ldd", *CPP], text=True).splitlines()
    ]
    assert "libnshtrainer.so" in libraries
    assert not [name for name in libraries if "python" in name]


def test_the_readmes_script_trains(capsys):
    script = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    exec(script, {"__name__": "readme"})
    assert float(re.findall(r"Epoch 4 .* loss=(\S+)", capsys.readouterr().out)[-1]) < 1
