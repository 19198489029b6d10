"""What a run leaves in its process."""

import gc
import multiprocessing
import os
import subprocess
import sys
import threading
import weakref
from pathlib import Path

import nshtrainer as nt
from jobs import wait_until
from models import QUIET, Model, fit, loader


def test_persistent_workers_end_with_the_fit():
    before = set(multiprocessing.active_children())
    trainer = fit(Model(), loader(num_workers=1, persistent_workers=True))
    assert trainer.global_step == 5 and set(multiprocessing.active_children()) <= before


def test_200_trainers_leave_nothing_behind():
    def run():
        model = Model()
        interval = nt.callbacks.StepIntervalCallback(lambda *_: model, interval=1)
        nt.Trainer(max_epochs=1, callbacks=[interval], **QUIET).fit(model, loader(4), loader(4))
        return weakref.ref(model)

    def resources():
        gc.collect()
        return (
            len(os.listdir("/proc/self/task")),
            len(os.listdir("/proc/self/fd")),
            threading.active_count(),
        )

    run()
    before = resources()
    models = [run() for _ in range(200)]
    # The system lists a thread for a moment after it has been joined.
    wait_until(lambda: all(now <= then for now, then in zip(resources(), before, strict=True)))
    assert not any(model() for model in models)


def test_by_default_no_socket_is_used_and_neither_lightning_nor_a_client_is_loaded():
    script = f"""
import sys
used = []
watched = ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname")
sys.addaudithook(lambda event, _: event in watched and used.append(event))
sys.path.append({str(Path(__file__).parent)!r})
import small_run
assert small_run.fit().global_step == 6
assert not used, used
unwanted = ("lightning", "pytorch_lightning", "wandb", "huggingface_hub", "matplotlib")
assert not [name for name in sys.modules if name.startswith(unwanted)]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
