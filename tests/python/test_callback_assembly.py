"""Which callbacks a trainer has, and in what order."""

from typing import ClassVar, Literal

import pytest
import torch

import nshtrainer as nt
from callback_fixtures import OneWeight, fit, make_trainer, numbers
from nshtrainer.callbacks import EpochIntervalCallback, IntervalCallback, StepIntervalCallback
from nshtrainer.model.mixins.callback import CallbackRegistrarModuleMixin


class Labelled(nt.Callback):
    def __init__(self, label):
        self.label = label


@nt.callbacks.callback_registry.register
class LabelledConfig(nt.callbacks.CallbackConfigBase):
    name: Literal["labelled"] = "labelled"
    label: str
    placing: dict = {}  # noqa: RUF012
    metadata: ClassVar = {"priority": 1}

    def create_callbacks(self, trainer_config):
        yield self.with_metadata(Labelled(self.label), **self.placing)


def labelled(label, **placing):
    return {"name": "labelled", "label": label, "placing": placing}


def order(trainer):
    """Labels and class names, without the checkpoint callbacks, which come last."""
    names = [getattr(c, "label", type(c).__name__) for c in trainer.callbacks]
    return [name for name in names if "Checkpoint" not in name]


def labels(trainer):
    return [c.label for c in trainer.callbacks if isinstance(c, Labelled)]


def test_configs_go_by_priority_and_then_in_the_order_of_their_fields():
    trainer = make_trainer(
        Labelled("given"),
        callbacks=[labelled("low", priority=-1), {"name": "epoch_timer"}, labelled("high")],
        primary_metric={"monitor": "score", "mode": "min"},
        early_stopping={"patience": 1},
        log_norms={"log_grad_norm": True},
        shared_parameters={},
        auto_validate_metrics={},
    )
    assert [name.removesuffix("Callback") for name in order(trainer)] == [
        *("high", "DirectorySetup", "EarlyStopping", "LearningRateMonitor", "LogEpoch"),
        *("NormLogging", "SharedParameters", "RLPSanityChecks", "DebugFlag", "MetricValidation"),
        *("EpochTimer", "low", "given"),
    ]


def test_of_two_that_give_way_the_first_stays():
    yielding = [labelled(label, ignore_if_exists=True) for label in "ab"]
    assert labels(make_trainer(callbacks=yielding)) == ["a"]
    assert labels(make_trainer(callbacks=[*yielding, labelled("c")])) == ["c"]


def test_barebones_keeps_only_what_asks_to_stay():
    configs = [labelled("a"), labelled("b", enabled_for_barebones=True)]
    configs.append({"name": "distributed_prediction_writer"})
    trainer = nt.Trainer({"barebones": True, "callbacks": configs})
    assert order(trainer) == ["b", "DistributedPredictionWriter"]
    with pytest.raises(ValueError, match="shared_parameters"):
        nt.Trainer({"barebones": True, "shared_parameters": {}})


def test_a_script_for_lightning_gets_only_the_monitors_that_it_asks_for():
    assert not {"LearningRateMonitor", "LogEpochCallback"} & set(order(nt.Trainer(logger=False)))
    assert "LogEpochCallback" in order(nt.Trainer(logger=False, log_epoch={}))


def test_a_models_callbacks_replace_those_of_their_class_or_a_base():
    class Monitor(nt.callbacks.LearningRateMonitor):
        pass

    class Bringer(OneWeight):
        def configure_callbacks(self):
            return [Labelled("model"), Monitor()]

    trainer = fit(Bringer(), [1], Labelled("trainer"))
    trainer.validate(dataloaders=numbers(1), verbose=False)
    assert order(trainer)[-2:] == ["model", "Monitor"] and labels(trainer) == ["model"]
    assert "LearningRateMonitor" not in order(trainer)


def test_callbacks_are_registered_from_any_depth():
    class Part(CallbackRegistrarModuleMixin, torch.nn.Module):
        pass

    model, deep = OneWeight(), Part()
    model.parts = torch.nn.Sequential(torch.nn.Sequential(deep))
    deep.register_callback(lambda: [Labelled("deep"), Labelled("deeper")])
    assert labels(fit(model, [1])) == ["deep", "deeper"]


@pytest.mark.parametrize(
    ("cls", "options", "calls"),
    [
        (StepIntervalCallback, {"interval": 3, "splits": ["train"]}, ["train 0", "train 3"]),
        (StepIntervalCallback, {"interval": 4, "skip_first": True}, ["validate 4", "train 4"]),
        (EpochIntervalCallback, {"interval": 2, "splits": ["val"]}, ["validate 2", "validate 6"]),
        (IntervalCallback, {"step_interval": 5, "epoch_interval": 1}, ["train 0", "train 5"]),
    ],
)
def test_interval_callbacks_fire_on_multiples(cls, options, calls):
    seen = []

    def note(trainer, module):
        seen.append(f"{'train' if module.training else 'validate'} {trainer.global_step}")

    fit(OneWeight(), [1, 1], cls(note, **options), max_epochs=3)
    assert seen == calls


def test_a_subclass_of_a_native_callback_reaches_it_through_super():
    class Belated(nt.callbacks.EarlyStopping):
        def on_train_epoch_end(self, trainer, pl_module):
            if trainer.current_epoch >= 3:
                super().on_train_epoch_end(trainer, pl_module)

        def state_dict(self):
            return super().state_dict() | {"own": 1}

    class Watched(nt.callbacks.EMACallback):
        def on_train_batch_end(self, trainer, pl_module, outputs, batch, batch_idx):
            super().on_train_batch_end(trainer, pl_module, outputs, batch, batch_idx=batch_idx)
            averages.append(self.averages["weight"].item())

    stopper, averages = Belated("score", patience=1), []
    assert fit(OneWeight([1] * 9), [2], stopper, Watched(0.5), max_epochs=9).current_epoch == 5
    assert averages[:2] == [0.5, -0.25]
    assert stopper.state_dict().items() >= {"own": 1, "wait_count": 1}.items()


def test_a_factory_that_its_field_would_never_call_is_refused():
    class Mine(nt.configs.EarlyStoppingCallbackConfig):
        def create_callbacks(self, trainer_config):
            return []

    with pytest.raises(ValueError, match="Mine overrides create_callbacks"):
        nt.Trainer(nt.TrainerConfig(early_stopping=Mine(patience=1)))
