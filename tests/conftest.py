import random
import signal

import numpy
import pytest
import torch

from jobs import two_machines

pytest.register_assert_rewrite("twins")

# A shell starts background jobs with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def with_the_same_draws():
    random.seed(0)
    numpy.random.seed(0)
    torch.default_generator.manual_seed(0)


@pytest.fixture
def machines():
    with two_machines() as prefixes:
        yield prefixes
