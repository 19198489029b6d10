"""A trainer and the call of an entry point, as they travel to a spawned rank."""

import pickle
from types import SimpleNamespace
from typing import IO, Any

import torch

from nshtrainer._adapters import generators
from nshtrainer.utilities.exceptions import MisconfigurationException

# Each rank's trainer has its own, or gets them anew from the entry point.
_STAYS_BEHIND = frozenset(
    {"_native", "_schedule", "_metric_log", "strategy", "_io", "_load_options", "_front_end"}
    | {"_optimizers", "_lr_scheduler_configs", "_backward_arguments"}
    | {"train_dataloader", "val_dataloaders", "test_dataloaders", "predict_dataloaders"}
)


def pack(trainer: Any, call: tuple[Any, Any], file: IO[bytes]) -> None:
    """Writes the trainer, the arguments of its `_run`, and the state of the generators."""

    class Pickler(pickle.Pickler):
        def reducer_override(self, item: Any) -> Any:
            return (object.__new__, (type(trainer),)) if item is trainer else NotImplemented

    attributes = {name: v for name, v in vars(trainer).items() if name not in _STAYS_BEHIND}
    settings = {name: getattr(trainer, name) for name in trainer._ADJUSTABLE}
    draws = (torch.get_rng_state(), generators.state())
    pickling = SimpleNamespace(__name__="pickle", Pickler=Pickler)
    try:
        contents = (trainer, attributes, settings, draws, call)
        torch.save(contents, file, pickling, pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        raise MisconfigurationException(
            "spawned ranks get the model, data, callbacks and loggers by pickle, which failed: "
            f"{error}; define such things at the top of a module, or use strategy='ddp'"
        ) from error


def unpack(file: IO[bytes]) -> Any:
    """What `pack` wrote in the process that started this one."""
    return torch.load(file, map_location="cpu", weights_only=False)


def run(contents: Any) -> None:
    """Builds this rank's trainer, which joins the others, and makes the call."""
    from nshtrainer.trainer.trainer import Trainer  # It imports this module.

    trainer, attributes, settings, (torch_draws, other_draws), (call, options) = contents
    Trainer.__init__(trainer, attributes.pop("hparams"), plugins=attributes["_plugins"])
    vars(trainer).update(attributes)
    for name, value in settings.items():
        if getattr(trainer, name) != value or type(getattr(trainer, name)) is not type(value):
            setattr(trainer, name, value)
    torch.set_rng_state(torch_draws)
    generators.restore(other_draws)
    trainer._run(call, **options)
