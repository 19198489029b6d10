"""An entry point keeps freed memory for its next step, and gives it back at its end."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from kernel_checks import inside

# A new process has a heap without holes, in which freed memory can all go back to the system.
SCRIPT = """
from pathlib import Path
from kernel_checks import inside

def resident():
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) >> 10

def kept():
    before = resident()
    blocks = [b"x" * (20 << 20) for _ in range(20)]
    del blocks
    return resident() - before

off = inside(kept, fast_paths=False)
start = resident()
print(off, inside(kept), resident() - start, kept())
"""


def megabytes_kept(**variables):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **variables}
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True)
    return [int(word) for word in output.split()[-4:]]


def test_freed_memory_is_kept_only_inside_an_entry_point_with_fast_paths():
    off, on, at_the_end, afterwards = megabytes_kept()
    assert max(off, at_the_end, afterwards) < 150 and on > 250


def test_the_users_own_malloc_settings_stand():
    assert max(megabytes_kept(MALLOC_TRIM_THRESHOLD_="131072")) < 150


def asks_for_huge_pages():
    tensor = torch.empty(256 << 20, dtype=torch.uint8)
    middle, found = tensor[128 << 20].data_ptr(), False
    for line in Path("/proc/self/smaps").read_text().splitlines():
        first, *rest = line.split()
        if not first.endswith(":"):
            start, end = (int(address, 16) for address in first.split("-"))
            found = start <= middle < end
        elif found and first == "VmFlags:":
            return "hg" in rest


@pytest.mark.skipif(
    not Path("/sys/kernel/mm/transparent_hugepage").exists(), reason="needs huge pages"
)
def test_very_large_tensors_ask_for_huge_pages_only_with_fast_paths():
    assert inside(asks_for_huge_pages)
    assert not inside(asks_for_huge_pages, fast_paths=False)
