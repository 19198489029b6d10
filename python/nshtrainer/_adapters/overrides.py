"""Finds which hooks an object overrides, and what arguments they take."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from nshtrainer.utilities.exceptions import MisconfigurationException

Hook = Callable[..., Any]
Hooks = dict[str, Hook]

# Methods defined in these modules do nothing that the engine would not do by itself.
_HOMES_OF_DEFAULTS = frozenset(
    {
        "nshtrainer.callbacks.callback",
        "nshtrainer.callbacks.native",
        "nshtrainer.data.datamodule",
        "nshtrainer.model.hooks",
        "nshtrainer.model.optimization",
    }
    | {
        f"{package}.{module}"
        for package in ("lightning.pytorch", "pytorch_lightning")
        for module in ("callbacks.callback", "core.datamodule", "core.hooks")
    }
)

_REMOVED_HOOKS = {
    "training_epoch_end": "on_train_epoch_end",
    "validation_epoch_end": "on_validation_epoch_end",
    "test_epoch_end": "on_test_epoch_end",
    "training_step_end": "on_train_batch_end",
    "validation_step_end": "on_validation_batch_end",
    "test_step_end": "on_test_batch_end",
    "on_epoch_start": "on_train_epoch_start",
    "on_epoch_end": "on_train_epoch_end",
    "on_batch_start": "on_train_batch_start",
    "on_batch_end": "on_train_batch_end",
    "on_pretrain_routine_start": "on_fit_start",
    "on_keyboard_interrupt": "on_exception",
    "configure_sharded_model": "configure_model",
}


def override(owner: object, name: str) -> Hook | None:
    """The owner's method of that name, unless it is absent or a base class's default."""
    method = getattr(owner, name, None)
    assigned = name in getattr(owner, "__dict__", ())
    is_default = not assigned and getattr(method, "__module__", None) in _HOMES_OF_DEFAULTS
    if is_default or not callable(method):
        return None
    hook: Hook = method
    return hook


def overrides(owner: object, names: Iterable[str]) -> Hooks:
    """Those of the named methods that the owner overrides."""
    return {name: hook for name in names if (hook := override(owner, name))}


def refuse_removed_hooks(owner: object) -> None:
    """Raises if the owner defines a hook of Lightning 1, which would never be called."""
    for name in overrides(owner, _REMOVED_HOOKS):
        raise MisconfigurationException(
            f"{type(owner).__name__}.{name} is a hook of Lightning 1; use {_REMOVED_HOOKS[name]}, "
            "and keep any step outputs that it needs in an attribute"
        )


def with_indices(name: str, hook: Hook, leading: int) -> Hook:
    """Fits a hook to calls with `leading` arguments, `batch_idx`, and perhaps `dataloader_idx`."""
    parameters = list(inspect.signature(hook).parameters.values())
    if any(parameter.name == "optimizer_idx" for parameter in parameters):
        raise MisconfigurationException(
            f"{name} takes optimizer_idx, as in Lightning 1; set automatic_optimization = False "
            "and step each of self.optimizers() in training_step"
        )
    if any(parameter.name == "dataloader_iter" for parameter in parameters):
        raise MisconfigurationException(
            f"{name} takes dataloader_iter, which is not supported; take batch and batch_idx"
        )
    if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters):
        return hook
    positional = [p for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    indices = positional[leading:]
    if "train" in name and len(indices) == 1:
        return hook
    if len(indices) > 1 and indices[1].default is not inspect.Parameter.empty:
        return hook

    def fitted(*args: Any) -> Any:
        if len(args) > leading + 1 and len(indices) < 2:
            raise MisconfigurationException(
                f"there are several loaders, so {name} needs the argument dataloader_idx=0"
            )
        return hook(*(*args, 0)[: len(positional)])

    return fitted


def fit_batch_hooks(hooks: Hooks) -> Hooks:
    """The hooks, with those for the start and end of a batch fitted by `with_indices`."""
    leading = {"_batch_start": 1, "_batch_end": 2}
    return hooks | {
        name: with_indices(name, hook, count)
        for name, hook in hooks.items()
        for ending, count in leading.items()
        if name.endswith(ending)
    }
