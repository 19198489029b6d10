import warnings
from pathlib import Path

import lightning
import pytest
import torch

import nshtrainer
from twins import QUIET, classifier, loader, package


@pytest.fixture(autouse=True)
def quiet():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def steady(L):
    """A module whose training draws nothing, so that a resumed run can be compared."""

    class Module(classifier(L)):
        def __init__(self, rate=0.01):
            super().__init__()
            self.save_hyperparameters()
            self.net[3].p = 0

        def configure_optimizers(self):
            optimizer = torch.optim.AdamW(self.parameters(), self.hparams.rate)
            return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.5)]

    return Module


def fit(L, folder, epochs=3, ckpt_path=None, **arguments):
    torch.manual_seed(0)
    module = steady(L)(rate=0.1)
    saver = package(L).callbacks.ModelCheckpoint(folder, **arguments)
    exact = {"fast_paths": False} if L is nshtrainer else {}
    trainer = L.Trainer(max_epochs=epochs, callbacks=[saver], logger=False, **QUIET, **exact)
    trainer.fit(module, loader(), loader(10, seed=1), ckpt_path=ckpt_path)
    return trainer, module, saver


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"monitor": "val_loss", "save_top_k": 2, "save_last": True},
        {"monitor": "val_loss", "mode": "max", "filename": "{epoch:02d}-{val_loss:.2f}"},
        {"save_top_k": -1, "every_n_train_steps": 9},
        {"monitor": "val_loss", "save_top_k": -1, "filename": "same"},
        {"filename": "e{epoch}", "auto_insert_metric_name": False, "save_weights_only": True},
    ],
    ids=str,
)
def test_model_checkpoint_keeps_the_same_files(arguments):
    def outcome(L):
        saver = fit(L, L.__name__, **arguments)[2]
        names = sorted(path.name for path in Path(L.__name__).glob("*.ckpt"))
        score = float(saver.best_model_score or 0)
        return names, Path(saver.best_model_path).name, Path(saver.last_model_path).name, score

    ours, theirs = outcome(nshtrainer), outcome(lightning)
    assert ours[:3] == theirs[:3]
    assert ours[3] == pytest.approx(theirs[3], rel=1e-6)


@pytest.mark.parametrize(("writer", "reader"), [(lightning, nshtrainer), (nshtrainer, lightning)])
def test_each_loads_and_resumes_the_others_checkpoint(writer, reader):
    _, saved, saver = fit(writer, "first", epochs=2)
    loaded = steady(reader).load_from_checkpoint(saver.best_model_path)
    assert loaded.hparams.rate == 0.1
    torch.testing.assert_close(loaded.state_dict(), saved.state_dict())

    trainer, resumed, _ = fit(reader, "second", ckpt_path=saver.best_model_path)
    assert (trainer.current_epoch, trainer.global_step) == (3, 18)
    unbroken = fit(writer, "third")[1]
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("arguments", [{}, {"ver": 2, "prefix": "a"}, {"filename": "{epoch:02d}"}])
@pytest.mark.parametrize(
    "options",
    [{}, {"dirpath": "out"}, {"filename": "{loss:.2f}", "auto_insert_metric_name": False}],
)
def test_format_checkpoint_name(options, arguments):
    metrics = {"epoch": torch.tensor(3), "step": 40, "loss": torch.tensor(0.126)}
    ours, theirs = (
        L.callbacks.ModelCheckpoint(**options).format_checkpoint_name(metrics, **arguments)
        for L in (nshtrainer, lightning.pytorch)
    )
    assert ours == theirs
