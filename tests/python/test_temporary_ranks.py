"""Ranks that are spawned or forked for one entry point."""

import os
import sys
from pathlib import Path

import pytest
import torch

import nshtrainer as nt
import temporary_ranks
from jobs import finish
from models import NO_FILES, Model, loader
from nshtrainer.utilities.exceptions import MisconfigurationException

pytestmark = pytest.mark.timeout(240)


@pytest.fixture(autouse=True)
def with_our_modules(monkeypatch):
    folders = (Path(nt.__file__).parents[1], Path(temporary_ranks.__file__).parent)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, folders)))


def check_results(setting_on_rank_one):
    results, alone = torch.load("results.pt"), temporary_ranks.main("auto", 1)
    first, second = results.pop("ranks")
    assert [first] == alone.pop("ranks") == [("changed", ["fit", "test", "test"], True, 12)]
    assert second == (setting_on_rank_one, *first[1:])
    torch.testing.assert_close(results, alone, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(
    ("strategy", "setting"), [("ddp_spawn", "as imported"), ("ddp_fork", "changed")]
)
def test_a_script_fits_and_tests_as_one_process_does(strategy, setting):
    finish([sys.executable, temporary_ranks.__file__, strategy, "2"], patience=200)
    check_results(setting)


def test_a_notebook_fits_and_tests_as_one_process_does(tmp_path, monkeypatch):
    import nbclient
    import nbformat

    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    source = "from temporary_ranks import *\ntorch.save(main('ddp_notebook', 2), 'results.pt')"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    nbclient.execute(notebook, timeout=200)
    check_results("changed")


def test_spawning_needs_a_main_guard():
    Path("script.py").write_text("from temporary_ranks import main\nmain('ddp_spawn', 2)")
    output = finish([sys.executable, "script.py"], status=1, patience=200)
    assert "a spawned rank could not start" in output
    assert "if __name__ == '__main__'" in output


def test_spawning_names_what_cannot_be_pickled():
    trainer = nt.Trainer(strategy="ddp_spawn", devices=2, **NO_FILES)
    with pytest.raises(MisconfigurationException, match=r"by pickle.*Model\.<lambda>"):
        trainer.fit(Model(), loader())
