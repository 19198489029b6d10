"""Includes point only at lower layers, as docs/architecture.md says."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
LAYERS = {"support": 0, "config": 1, "core": 2, "trainer": 4}
COMPONENTS = 3
INCLUDES = [
    (f"{path.relative_to(base)}", header.removeprefix("nshtrainer/"))
    for base in (ROOT / "src", ROOT / "include/nshtrainer")
    for path in base.glob("*/**/*.[ch]pp")
    for header in re.findall(r'^\s*#\s*include\s*["<](.*)[">]', path.read_text(), re.MULTILINE)
]
FOLDERS = {path.name for path in (ROOT / "src").iterdir()}


def folder(path):
    return path.split("/")[0]


def layer(path):
    return LAYERS.get(folder(path), COMPONENTS)


def including(pattern):
    return [file for file, header in INCLUDES if re.search(pattern, header)]


def test_no_layer_includes_a_higher_one():
    own = [(file, header) for file, header in INCLUDES if folder(header) in FOLDERS]
    assert {folder(file) for file, _ in own} == FOLDERS
    assert [(file, header) for file, header in own if layer(header) > layer(file)] == []
    assert including(r"\.\./|^nshtrainer\.hpp") == []


def test_only_the_layers_below_core_do_without_torch_and_see_fmt():
    assert min(map(layer, including(r"^(ATen|c10|caffe2|torch)/"))) == LAYERS["core"]
    assert max(map(layer, including(r"^(fmt|spdlog|nlohmann)/"))) == LAYERS["config"]


def test_the_engine_never_includes_python():
    assert including(r"(?i)pybind|\bpython(\.h|/|_headers)|^torch/extension\.h|^bindings/") == []
