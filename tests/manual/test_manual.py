"""Runs the manual's Python samples, and follows its links."""

import re
import sys
import types

import pytest
import torch

import models
import nshtrainer as nt
from samples import PAGES, ROOT, samples

# Each of the other ranks would run this whole test program again.
STARTS_RANKS = re.compile(r"devices=.*\.fit\(", re.DOTALL)


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


class Model(models.Model):
    def predict_step(self, batch, batch_idx):
        return self.net(batch[0])


def given_names():
    """The names that samples use without defining them."""
    return {
        "nt": nt,
        "torch": torch,
        "Model": Model,
        "model": Model(),
        "trainer": nt.Trainer(max_epochs=1),
        "draw_samples": lambda trainer, module: None,
        **{name: models.loader() for name in ("train", "validation", "loader")},
    }


@each_of([page for page in PAGES if samples(page, "python")])
def test_the_python_samples_run(page, monkeypatch):
    script = types.ModuleType("sample")
    if page.name != "README.md":  # Its script is whole.
        vars(script).update(given_names())
    monkeypatch.setitem(sys.modules, script.__name__, script)
    monkeypatch.setattr(sys, "argv", ["train"])
    for number, code in enumerate(samples(page, "python"), 1):
        compiled = compile(code, f"{page.name}, sample {number}", "exec")
        if not STARTS_RANKS.search(code):
            exec(compiled, vars(script))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_of([*PAGES, ROOT / "CHANGELOG.md", ROOT / "examples/README.md"])
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in set(re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in readme] == []
