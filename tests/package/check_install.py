"""Checks the nshtrainer that is installed for this Python. Run it outside the checkout."""

import re
import subprocess
import sys
from importlib.metadata import requires, version
from pathlib import Path

README = Path(__file__).parents[2] / "README.md"


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def check_that_the_readmes_script_trains():
    script = re.search(r"```python\n(.*?)```", README.read_text(), re.DOTALL)[1]
    result = python(script + "print(L.__file__)")
    assert result.returncode == 0, result.stderr
    assert float(re.findall(r"Epoch 4 .* loss=(\S+)", result.stdout)[-1]) < 1
    assert Path(result.stdout.splitlines()[-1]).is_relative_to(sys.prefix)


def check_that_torch_is_pinned():
    assert f"torch=={version('torch').partition('+')[0]}" in requires("nshtrainer")


def check_that_another_torch_gives_the_rebuild_command():
    for change in ("torch.__version__ = '2.0.1'", "sys.modules['nshtrainer._native'] = None"):
        result = python(f"import sys, torch; {change}; import nshtrainer")
        assert "pip install --no-build-isolation" in result.stderr, result.stderr


check_that_the_readmes_script_trains()
check_that_torch_is_pinned()
check_that_another_torch_gives_the_rebuild_command()
print(f"nshtrainer trains on Python {sys.version.split()[0]} and torch {version('torch')}")
