"""Where we differ from Lightning on purpose: what it gives, and what we give."""

import warnings

import lightning
import pytest
import torch
from torch.utils.data import DataLoader

import nshtrainer
from twins import QUIET, loader


def both(observe):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return observe(lightning), observe(nshtrainer)


def trainer(L, **options):
    return L.Trainer(
        **{"max_epochs": 1, "logger": False, "enable_checkpointing": False, **QUIET, **options}
    )


def slope(L, **hooks):
    """One weight, whose gradient is 1 on each batch."""

    class Module(L.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.ones(()))

        def training_step(self, batch, batch_idx):
            return self.weight * 1

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 1)

    return type("Hooked", (Module,), hooks)()


def test_a_short_last_window_is_a_whole_update():
    def weight(L):
        module = slope(L)
        trainer(L, accumulate_grad_batches=4).fit(module, loader())
        return module.weight.item()

    assert both(weight) == (-0.5, -1)


def test_batch_end_hooks_get_the_steps_own_loss():
    def first_loss(L):
        losses = []
        module = slope(
            L, on_train_batch_end=lambda _, out, *rest: losses.append(out["loss"].item())
        )
        trainer(L, accumulate_grad_batches=2).fit(module, loader())
        return losses[0]

    assert both(first_loss) == (0.5, 1)


def test_a_stop_inside_a_window_finishes_the_update_and_a_second_fit_trains():
    def steps(L):
        module = slope(L, on_after_backward=lambda self: setattr(self.trainer, "should_stop", True))
        run = trainer(L, accumulate_grad_batches=2, max_epochs=5)
        return [run.fit(module, loader()) or run.global_step for _ in range(2)]

    assert both(steps) == ([0, 0], [1, 2])


def test_epoch_means_keep_their_digits():
    def mean(L):
        step = lambda self, batch, i: self.log("m", 1e8 if i == 0 else -1e8 if i == 2 else 3.0)  # noqa: E731
        return trainer(L).validate(slope(L, validation_step=step), loader(3, 1), verbose=False)[0][
            "m"
        ]

    assert both(mean) == (0, 1)


@pytest.mark.parametrize(
    ("reload", "expected"),
    [(0, (["start"] * 2, ["start", "end"] * 2)), (1, (["start"] * 3, ["start", "end"] * 2))],
)
def test_a_loader_is_started_once_an_epoch_and_run_to_its_end(reload, expected):
    def events(L):
        seen = []

        class Watched(DataLoader):
            def __iter__(self):
                seen.append("start")
                return self.batches()

            def batches(self):
                yield from super().__iter__()
                seen.append("end")

        module = slope(L, train_dataloader=lambda self: Watched(range(2)))
        trainer(L, max_epochs=2, reload_dataloaders_every_n_epochs=reload).fit(module)
        return seen

    assert both(events) == expected
