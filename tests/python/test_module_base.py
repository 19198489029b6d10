"""`LightningModuleBase`: its hyperparameters and its helpers."""

import copy
import dataclasses
import pickle

import pytest
import torch

import nshtrainer as nt
from models import fit, loader


class Hparams(nt.Config):
    width: int = 2


@dataclasses.dataclass
class Plain:
    width: int = 2


class Configured(nt.LightningModuleBase[Hparams]):
    hparams_cls = classmethod(lambda cls: Hparams)

    def __init__(self, hparams):
        super().__init__(hparams)
        self.layer = torch.nn.Linear(4, self.hparams.width)

    def training_step(self, batch):
        return self.zero_loss()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters())


def test_a_module_keeps_a_copy_of_its_hparams_of_any_subclass():
    class Wider(Hparams):
        depth: int = 3

    given = Wider()
    model = Configured(given)
    given.width = 9
    assert model.hparams == Wider()
    assert Configured({"width": "5"}).hparams.width == 5
    assert (
        type("M", (Configured,), {"hparams_cls": classmethod(lambda _: Plain)})({}).hparams
        == Plain()
    )
    with pytest.raises(TypeError, match="expected a Hparams"):
        Configured(3)


def test_a_module_without_a_trainer_is_alone_and_not_debugged():
    model = Configured({})
    assert (model.debug, model.nshtrainer_or_none, model.all_gather_object(1)) == (False, None, [1])


def test_ensure_finite_counts_what_is_not():
    with pytest.raises(RuntimeError, match="x has 1 of 2"):
        Configured({}).ensure_finite(torch.tensor([1, torch.nan]), "x", throw=True)


def test_a_module_shows_its_trainers_debug_flag_and_its_copies_have_no_trainer():
    model = Configured({})
    fit(model, debug=True)
    assert repr(model) == "Configured(hparams=Hparams(width=2), device=cpu, debug=True)"
    assert model.double().dtype == torch.float64
    for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert twin.nshtrainer_or_none is None and twin.hparams == model.hparams


@pytest.mark.parametrize(
    "timing",
    [
        {"check_val_every_n_epoch": 2},
        {"check_val_every_n_epoch": None, "val_check_interval": 4},
        {"check_val_every_n_epoch": None, "val_check_interval": 8},
        {"check_val_every_n_epoch": None, "val_check_interval": 2, "accumulate_grad_batches": 2},
    ],
    ids=str,
)
def test_the_plateau_helper_steps_its_scheduler_once_after_each_validation(timing):
    judged, validated = [], []

    class Plateau(torch.optim.lr_scheduler.ReduceLROnPlateau):
        def step(self, metrics):
            judged.append(float(metrics))

    class Judged(Configured):
        def validation_step(self, batch):
            validated.append(self.global_step)
            self.log("step_count", self.global_step)

        def configure_optimizers(self):
            optimizer = super().configure_optimizers()
            given = {"scheduler": Plateau(optimizer), "monitor": "step_count"}
            return [optimizer], [self.reduce_lr_on_plateau_config(given)]

    fit(Judged({}), loader(24), loader(4), max_epochs=4, num_sanity_val_steps=0, **timing)
    assert judged == validated != []
