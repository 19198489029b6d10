"""The progress bar and the model summary."""

import os
import re
import sys
from pathlib import Path

import pytest

import nshtrainer as nt
from logging_fixtures import Counting, fit, quiet_config
from nshtrainer.callbacks import ModelSummary, RichProgressBar, TQDMProgressBar


def test_the_summary_goes_as_deep_as_asked_and_notes_what_is_unusual(capsys):
    model = Counting()
    model.net[0].requires_grad_(False).eval()
    fit(model=model, callbacks=ModelSummary(max_depth=-1))
    assert capsys.readouterr().out.splitlines() == [
        "Layer  Type        Parameters",
        "─────  ──────────  ──────────",
        "net    Sequential          13  partly frozen",
        "  0    Linear               9  frozen, eval mode",
        "  1    Linear               4",
        "13 parameters (4 trainable), 0.1 kB, on cpu in 32-true",
        "",
    ]
    fit(quiet_config(enable_model_summary=True))
    assert re.findall("Sequential|Linear", capsys.readouterr().out) == ["Sequential"]
    fit(quiet_config(enable_model_summary=True), callbacks=ModelSummary(max_depth=0))
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(("options", "lines"), [({"leave": True}, 5), ({"refresh_rate": 0}, 0)])
def test_lightnings_bars_stand_in_for_the_default_one(options, lines, capsys):
    fit(quiet_config(enable_progress_bar=True, max_epochs=5), callbacks=TQDMProgressBar(**options))
    assert capsys.readouterr().out.count("3/3") == lines


def test_what_only_tqdm_or_rich_could_do_is_refused():
    TQDMProgressBar(refresh_rate=10, process_position=0)
    with pytest.raises(TypeError, match="remove theme"):
        RichProgressBar(theme=object())
    with pytest.raises(TypeError, match=r"Mine\.get_metrics would never be called"):
        type("Mine", (TQDMProgressBar,), {"get_metrics": dict})
    with pytest.raises(ValueError, match="max_depth must be -1 or more"):
        ModelSummary(-2)


def test_a_terminal_gets_a_bar_and_a_file_does_not(monkeypatch):
    screen, terminal = os.openpty()
    for target in (terminal, "log"):
        with open(target, "w") as stream:
            monkeypatch.setattr(sys, "stdout", stream)
            fit(quiet_config(enable_progress_bar=True))
    shown = b""
    while b"count=1" not in shown:
        shown += os.read(screen, 4096)
    assert "\rEpoch 0  ░░░".encode() in shown
    os.close(screen)
    assert re.fullmatch(rb"Epoch 0  3/3  \S+  \S+ \S+  count=1\n", Path("log").read_bytes())


def test_a_notebook_gets_a_bar_that_gives_way_to_the_summary(tmp_path, monkeypatch):
    import nbclient
    import nbformat

    folders = (Path(nt.__file__).parents[1], Path(__file__).parent)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, folders)))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    cell = nbformat.v4.new_code_cell(
        "from logging_fixtures import *\nfit(quiet_config(enable_progress_bar=True));"
    )
    nbclient.execute(nbformat.v4.new_notebook(cells=[cell]))
    text = "".join(output.text for output in cell.outputs if output.name == "stdout")
    assert "\rEpoch 0  ░░░" in text and "\x1b" not in text
    assert re.search(r"\r +\rEpoch 0  3/3 .* count=1\n$", text)
