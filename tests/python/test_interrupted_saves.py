"""Every state that a kill can leave between two saves, built from the folders before and after."""

import os
import shutil
import time
from pathlib import Path

import pytest
import torch

import nshtrainer as nt
from models import QUIET, callback, loader, with_hooks
from nshtrainer import configs
from nshtrainer.callbacks import ModelCheckpoint

KEPT = Path("kept")
SCORES = (3.0, 2.0, 1.0, 4.0)
BATCHES = len(loader())


def fit(savers, epochs, *watchers, ckpt_path="last", **fields):
    def on_validation_epoch_end(self):
        self.log("score", SCORES[self.current_epoch])

    trainer = savers(*watchers, max_epochs=epochs, num_sanity_val_steps=0, **QUIET, **fields)
    model = with_hooks(on_validation_epoch_end=on_validation_epoch_end)
    trainer.fit(model, loader(), loader(), ckpt_path=ckpt_path)


def best_and_last(topk):
    def savers(*watchers, id="run", **fields):
        both = {"dirpath": KEPT, "filename": "{step}", "topk": topk}
        config = nt.TrainerConfig(
            id=id,
            primary_metric=nt.MetricConfig(monitor="score", mode="min"),
            checkpoint_saving={
                "checkpoint_callbacks": [
                    configs.BestCheckpointCallbackConfig(**both),
                    configs.LastCheckpointCallbackConfig(**both),
                ]
            },
            **fields,
        )
        return nt.Trainer(config, callbacks=list(watchers), logger=False)

    return savers


def lightning_style(**arguments):
    def savers(*watchers, **fields):
        saver = ModelCheckpoint(KEPT, "{step}", auto_insert_metric_name=False, **arguments)
        return nt.Trainer(callbacks=[saver, *watchers], logger=False, **fields)

    return savers


def copy(source, target):
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target, symlinks=True)


def fit_and_keep_each_epochs_folder(savers, epochs, **fields):
    def keep(self, trainer, module):
        trainer.save_checkpoint("waited.ckpt")
        if KEPT.exists():
            copy(KEPT, f"after{trainer.current_epoch}")

    fit(savers, epochs, callback(on_train_epoch_start=keep), **fields)


def contents():
    """The step that each checkpoint or link gives, and where each link leads."""
    return {
        str(path.relative_to(KEPT)): (
            torch.load(path)["global_step"] if path.suffix == ".ckpt" else None,
            os.readlink(path) if path.is_symlink() else None,
        )
        for path in KEPT.rglob("*")
    }


def commit(before, after, files):
    """Turns a copy of one folder into the other as a save does, pausing after each change."""

    def place(name, target=None):
        target = KEPT / (target or name)
        target.unlink(missing_ok=True)
        shutil.copy(after / name, target, follow_symlinks=False)

    def metadata(name):
        return Path(name).with_suffix(".metadata.json")

    copy(before, KEPT)
    for name in files:
        yield place(metadata(name), f"{name}.nt-pending")
        yield place(name)
        yield (KEPT / f"{name}.nt-pending").rename(KEPT / metadata(name))
    for link in sorted(path.name for path in after.glob("*.ckpt") if path.is_symlink()):
        yield place(link)
        yield place(metadata(link))
    for name in sorted(path.relative_to(before) for path in before.rglob("*.ckpt")):
        if not (after / name).exists():
            yield (KEPT / metadata(name)).rename(KEPT / f"{name}.nt-pending")
            yield (KEPT / name).unlink()
            yield (KEPT / f"{name}.nt-pending").unlink()


THIRD = f"{3 * BATCHES}.ckpt"
SAVERS = {
    "best and last": (best_and_last(1), [f"best_score/{THIRD}", f"last/{THIRD}"]),
    "two of each": (best_and_last(2), [f"best_score/{THIRD}", f"last/{THIRD}"]),
    "by score": (lightning_style(monitor="score", save_last=True), [THIRD, "last.ckpt"]),
    "two by score": (
        lightning_style(monitor="score", save_last=True, save_top_k=2),
        [THIRD, "last.ckpt"],
    ),
    "newest": (lightning_style(save_last=True), [THIRD, "last.ckpt"]),
}


# The third epoch is the best, so after it either nothing is saved, or only the last.
@pytest.mark.parametrize(
    ("kind", "epochs"), [*((kind, 4) for kind in SAVERS), ("best and last", 3), ("by score", 3)]
)
def test_a_run_killed_within_a_save_ends_with_the_files_of_an_unbroken_one(kind, epochs):
    savers, files = SAVERS[kind]
    fit_and_keep_each_epochs_folder(savers, 4)
    if epochs == 3:
        copy("after3", KEPT)
    expected = contents()
    for changes, _ in enumerate(commit(Path("after2"), Path("after3"), files), 1):
        copy(KEPT, "killed")
        fit(savers, epochs)
        assert contents() == expected, f"killed after {changes} changes"
        copy("killed", KEPT)


def killed_before_pruning(savers, files):
    fit_and_keep_each_epochs_folder(savers, 4)
    changes = commit(Path("after2"), Path("after3"), files)
    for _ in range(3 * len(files)):
        next(changes)


@pytest.mark.parametrize("kind", ["best and last", "by score"])
def test_tidying_spares_the_file_that_was_named(kind):
    savers, files = SAVERS[kind]
    killed_before_pruning(savers, files)
    named = (KEPT / files[0]).with_stem(str(2 * BATCHES))
    fit(savers, 4, ckpt_path=named)
    assert named.exists()


def test_tidying_keeps_the_earlier_file_if_the_newer_is_damaged():
    savers, files = SAVERS["best and last"]
    killed_before_pruning(savers, files)
    os.truncate(KEPT / files[0], 100)
    fit(savers, 3)
    assert torch.load(KEPT / "best_score.ckpt")["global_step"] == 2 * BATCHES


def test_another_run_in_the_folder_leaves_a_killed_runs_files():
    savers, files = SAVERS["best and last"]
    killed_before_pruning(savers, files)
    before = contents()
    fit(savers, 4, ckpt_path=None, id="other")
    assert before.keys() <= contents().keys()


def test_a_branch_from_an_earlier_file_leaves_the_later_ones():
    savers = lightning_style(monitor="score", save_top_k=2)
    fit_and_keep_each_epochs_folder(savers, 4)
    fit(savers, 4, ckpt_path=f"after1/{BATCHES}.ckpt")
    assert {f"{2 * BATCHES}.ckpt", THIRD} <= contents().keys()


def test_a_file_that_was_once_named_outlasts_later_resumes():
    savers = lightning_style(save_last=True)
    fit(savers, 1)
    fit(savers, 2, ckpt_path=KEPT / f"{BATCHES}.ckpt")
    fit(savers, 3)
    assert {path.stem for path in KEPT.glob("*.ckpt")} == {str(BATCHES), str(3 * BATCHES), "last"}


def test_model_checkpoint_takes_back_what_it_saved_after_the_checkpoint_resumed_from():
    savers = lightning_style(monitor="score")
    keep = callback(
        on_train_epoch_start=lambda _, trainer, __: trainer.save_checkpoint(
            KEPT / f"mine{trainer.current_epoch}.ckpt"
        )
    )
    fit(savers, 4, keep, id="run")
    expected = contents()
    fit(savers, 4, id="run", ckpt_path=KEPT / "mine1.ckpt")
    assert contents() == expected


@pytest.mark.parametrize("monitor", [None, "score"])
def test_resuming_with_a_lower_save_top_k_leaves_what_was_kept_before(monitor):
    fit(lightning_style(monitor=monitor, save_top_k=-1), 4, id="run")
    before = contents()
    fit(lightning_style(monitor=monitor), 3, id="run", ckpt_path=KEPT / THIRD)
    assert contents() == before


def test_a_link_replaces_a_copy_but_not_a_checkpoint_of_its_own(caplog):
    fit(best_and_last(1), 1)
    shutil.copytree(KEPT, "copied")
    copy("copied", KEPT)
    fit(best_and_last(1), 2)
    assert contents()["last.ckpt"] == (2 * BATCHES, f"last/{2 * BATCHES}.ckpt")

    shutil.rmtree(KEPT)
    fit(lightning_style(save_last=True), 1)
    fit(best_and_last(1), 2, ckpt_path=KEPT / "last.ckpt")
    assert contents()["last.ckpt"] == (BATCHES, None)
    assert "last.ckpt is a checkpoint of its own" in caplog.text


def test_the_newest_file_stays_the_newest_when_local_time_goes_back():
    trained = []
    watch = callback(on_train_epoch_start=lambda _, run, __: trained.append(run.current_epoch))
    try:
        with pytest.MonkeyPatch.context() as patch:
            for epochs, zone in enumerate(("EAST-9", "WEST+8", "WEST+8"), 1):
                patch.setenv("TZ", zone)
                time.tzset()
                fit(best_and_last(2), epochs, watch)
    finally:
        time.tzset()
    assert trained == [0, 1, 2]
