"""Python callbacks as the engine calls them."""

from functools import partial
from typing import Any

from nshtrainer._adapters.overrides import Hooks, fit_batch_hooks, overrides, refuse_removed_hooks
from nshtrainer.callbacks.callback import HOOK_NAMES
from nshtrainer.callbacks.checkpoint.base import TopCheckpoints
from nshtrainer.callbacks.native import NativeCallback
from nshtrainer.utilities.exceptions import MisconfigurationException

_ORDINARY, _MONITOR, _CHECKPOINT = range(3)

# These need Lightning's private attributes, and would fail only once the run is under way.
_INSTEAD_OF_LIGHTNINGS = {
    "ModelCheckpoint": "import it from nshtrainer.callbacks",
    "LearningRateMonitor": "import it from nshtrainer.callbacks",
    "TQDMProgressBar": "import it from nshtrainer.callbacks",
    "RichProgressBar": "import it from nshtrainer.callbacks",
    "WeightAveraging": "use nshtrainer.callbacks.EMACallback",
    "StochasticWeightAveraging": "use torch.optim.swa_utils in a callback of your own",
    "GradientAccumulationScheduler": "assign trainer.accumulate_grad_batches in a hook",
    "DeviceStatsMonitor": "log torch.cuda.memory_stats() in a hook",
}


def checked_callback(callback: object) -> object:
    """The callback; raises if it is none, or is one of Lightning's that cannot work here."""
    names = (*HOOK_NAMES, "state_dict")
    if isinstance(callback, type) or not any(hasattr(callback, name) for name in names):
        raise TypeError(f"expected an instance of a Callback, got {callback!r}")
    for name in _lightning_bases(callback) & _INSTEAD_OF_LIGHTNINGS.keys():
        raise MisconfigurationException(
            f"Lightning's {name} is not supported; {_INSTEAD_OF_LIGHTNINGS[name]}"
        )
    return callback


def callback_hooks(callback: object, trainer: object, module: object) -> Hooks:
    """The callback's overridden hooks, with the trainer and module bound."""
    refuse_removed_hooks(callback)
    found = overrides(callback, HOOK_NAMES)
    hooks: Hooks = {name: partial(hook, trainer, module) for name, hook in found.items()}
    if saved := found.get("on_checkpoint_saved"):
        hooks["on_checkpoint_saved"] = lambda path, metadata: saved(path, metadata, trainer, module)
    return fit_batch_hooks(hooks) | overrides(callback, ("state_dict", "load_state_dict"))


def keeps_checkpoints(callback: object) -> bool:
    """Whether the callback saves checkpoints, and so runs after the others."""
    return isinstance(callback, TopCheckpoints) or "Checkpoint" in _lightning_bases(callback)


def role_of(callback: object) -> int:
    """The `nt::Callback::Role` of a callback that is written in Python."""
    if keeps_checkpoints(callback):
        return _CHECKPOINT
    return _MONITOR if "EarlyStopping" in _lightning_bases(callback) else _ORDINARY


def _lightning_bases(callback: object) -> set[str]:
    packages = ("lightning.", "pytorch_lightning.")
    return {
        base.__name__ for base in type(callback).__mro__ if base.__module__.startswith(packages)
    }


def wrap_native(native: Any, class_name: str) -> NativeCallback:
    """A Python callback around one that a config built in C++."""
    cls = NativeCallback.wrappers.get(class_name, NativeCallback)
    wrapper = cls.__new__(cls)
    NativeCallback.__init__(wrapper, native)
    return wrapper
