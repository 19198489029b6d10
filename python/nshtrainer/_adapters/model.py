"""Python modules and data modules as the engine calls them."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import torch

from nshtrainer._adapters.metrics import metrics_in
from nshtrainer._adapters.overrides import (
    Hook,
    Hooks,
    fit_batch_hooks,
    override,
    overrides,
    refuse_removed_hooks,
    with_indices,
)
from nshtrainer._config import to_public_tree
from nshtrainer.callbacks.callback import HOOK_NAMES
from nshtrainer.checkpoint.restoring import layer_versions, load_weights
from nshtrainer.model.hparams import picklable_items
from nshtrainer.model.mixins.configured import Configured
from nshtrainer.model.module import LightningModule
from nshtrainer.utilities.batches import place_batch
from nshtrainer.utilities.exceptions import MisconfigurationException

if TYPE_CHECKING:
    from nshtrainer.trainer.components import ComponentOwner

_STEPS = ("training_step", "validation_step", "test_step", "predict_step")
_PASSED_AS_IS = (
    "prepare_data",
    "backward",
    "configure_model",
    "optimizer_zero_grad",
    "lr_scheduler_step",
)
_TRANSFER_HOOKS = (
    "on_before_batch_transfer",
    "transfer_batch_to_device",
    "on_after_batch_transfer",
)
_LOADER_HOOKS = {
    "train_dataloader": "train",
    "val_dataloader": "validate",
    "test_dataloader": "test",
    "predict_dataloader": "predict",
}


def model_hooks(module: LightningModule, trainer: "ComponentOwner", compile: Hook | None) -> Hooks:
    """What `nt::Model` needs from a module. `compile` wraps the steps of a compiled one."""
    refuse_removed_hooks(module)
    modes = _Modes(module)
    hooks = fit_batch_hooks(overrides(module, (*HOOK_NAMES, *_PASSED_AS_IS)))
    steps = {"predict_step": module.predict_step} | overrides(module, _STEPS)
    for name, step in steps.items():
        hooks[name] = with_indices(name, compile(step) if compile else step, leading=1)
    hooks["predict_step"] = _to_cpu(hooks["predict_step"])
    if batch_start := hooks.get("on_train_batch_start"):
        hooks["on_train_batch_start"] = partial(_refuse_skipping, batch_start)
    if (sharder := trainer._native.sharder) is not None:
        sharder.attach(module, hooks)
    return {
        **hooks,
        **_optimization_hooks(module, trainer),
        **_transfer_hook(module, trainer.datamodule),
        **_loader_hooks(module, trainer),
        "stored_hparams": partial(_stored_hparams, module, trainer.datamodule),
        "parameter_list": module.named_parameters,
        "buffer_list": module.buffers,
        "prepare_data_per_node": lambda: module.prepare_data_per_node,
        "layers": lambda: list(module.named_modules())[1:],
        "state_dict": module.state_dict,
        "load_state_dict": partial(load_weights, module),
        "layer_versions": partial(layer_versions, module),
        "stateful_metrics": partial(metrics_in, module),
        "shared_parameters": lambda: getattr(module, "shared_parameters", ()),
        "hyperparameters": partial(_logged_hparams, module),
        "place": partial(_place, module, trainer),
        "enter_evaluation": modes.enter,
        "leave_evaluation": modes.leave,
        "on_validation_model_zero_grad": module.on_validation_model_zero_grad,
    }


def datamodule_hooks(datamodule: object, trainer: "ComponentOwner") -> Hooks:
    """What `nt::DataModule` needs from a data module, which may derive from Lightning's."""
    names = ("prepare_data", "setup", "teardown", "on_exception", "state_dict", "load_state_dict")
    loaders = _loader_hooks(datamodule, trainer)
    return {
        **overrides(datamodule, names),
        **{name: hook for name, hook in loaders.items() if name not in trainer._outranked_loaders},
        "prepare_data_per_node": lambda: getattr(datamodule, "prepare_data_per_node", True),
        "state_key": lambda: type(datamodule).__qualname__,
        "hyperparameters": partial(_logged_hparams, datamodule),
    }


def outranked_loaders(module: LightningModule, *, loaders_given: bool) -> set[str]:
    """The loader hooks that a data module left from an earlier entry point must not supply."""
    return set(_LOADER_HOOKS if loaders_given else overrides(module, _LOADER_HOOKS))


class _Modes:
    """Switches a module to evaluation, and gives each submodule back its own mode."""

    def __init__(self, module: LightningModule) -> None:
        self._module = module
        self._saved: list[tuple[torch.nn.Module, bool]] = []

    def enter(self, stage: str) -> None:
        self._saved = [(part, part.training) for part in self._module.modules()]
        getattr(self._module, self._hook_name(stage, "eval"))()

    def leave(self, stage: str) -> None:
        if hook := override(self._module, self._hook_name(stage, "train")):
            hook()
            return
        # Parents come first. `train` is called, since some layers do more in it than set the flag.
        for part, training in self._saved:
            if part.training != training:
                part.train(training)

    @staticmethod
    def _hook_name(stage: str, mode: str) -> str:
        return f"on_{'validation' if stage == 'validate' else stage}_model_{mode}"


def _place(
    module: LightningModule,
    trainer: "ComponentOwner",
    device: torch.device,
    dtype: torch.dtype | None,
) -> None:
    if hasattr(module, "_run_as_forward"):
        raise MisconfigurationException(
            "this module holds only one rank's shards; keep strategy fsdp, or load a checkpoint "
            "into a new module"
        )
    if (precision := trainer._native.python_precision) is not None:
        precision.convert_module(module)
    module.to(device=device, dtype=dtype)


def _optimization_hooks(module: LightningModule, trainer: "ComponentOwner") -> Hooks:
    hooks: Hooks = {
        "configure_optimizers": trainer._configure_optimizers,
        "automatic_optimization": lambda: module.automatic_optimization,
        "backward_with": lambda loss, args, kwargs: module.backward(loss, *args, **kwargs),
        "backward_arguments": lambda: trainer._backward_arguments,
    }
    if step := override(module, "optimizer_step"):
        hooks["optimizer_step"] = lambda epoch, index, optimizer, closure: step(
            epoch, index, trainer._wrap_optimizer(optimizer), closure
        )
    if clip := override(module, "configure_gradient_clipping"):
        hooks["configure_gradient_clipping"] = lambda optimizer: clip(
            optimizer, trainer.gradient_clip_val, trainer.gradient_clip_algorithm
        )
    return hooks


def _transfer_hook(module: LightningModule, datamodule: object) -> Hooks:
    found = overrides(module, _TRANSFER_HOOKS) | overrides(datamodule, _TRANSFER_HOOKS)
    if not found:
        return {}
    before, move, after = (found.get(name, getattr(module, name)) for name in _TRANSFER_HOOKS)

    def transfer(
        batch: Any,
        device: torch.device,
        dtype: torch.dtype | None,
        channels_last: bool,
        loader: int,
    ) -> Any:
        if dtype is not None or channels_last:
            batch = place_batch(batch, None, dtype, channels_last)
        return after(move(before(batch, loader), device, loader), loader)

    return {"transfer_batch": transfer}


def _loader_hooks(source: object, trainer: "ComponentOwner") -> Hooks:
    def load(hook: Hook, stage: str) -> Any:
        return trainer._adapt_loaders(hook(), stage)

    found = overrides(source, _LOADER_HOOKS)
    return {name: partial(load, hook, _LOADER_HOOKS[name]) for name, hook in found.items()}


def _logged_hparams(owner: object) -> Any:
    hparams = getattr(owner, "hparams_initial", None)
    if isinstance(owner, Configured):
        return to_public_tree(hparams)
    return (getattr(owner, "_log_hyperparams", False) and to_public_tree(hparams)) or None


def _stored_hparams(module: LightningModule, datamodule: object) -> dict[str, Any]:
    """A checkpoint's hyperparameters: as they are now and, for `save_hyperparameters`, objects."""
    checkpoint = {}
    for prefix, owner in (("", module), ("datamodule_", datamodule)):
        hparams = getattr(owner, "hparams", None)
        configured = isinstance(owner, Configured)
        if configured or hparams:
            stored = to_public_tree(hparams) if configured else picklable_items(hparams or {})
            checkpoint[f"{prefix}hyper_parameters"] = stored
            checkpoint[f"{prefix}hparams_name"] = getattr(owner, "_hparams_name", None)
    return checkpoint


def _to_cpu(step: Hook) -> Callable[..., Any]:
    return lambda *args: place_batch(step(*args), torch.device("cpu"), None)


def _refuse_skipping(hook: Hook, *args: Any) -> None:
    result = hook(*args)
    if isinstance(result, int) and result == -1:
        raise MisconfigurationException(
            "returning -1 from on_train_batch_start is not supported; set limit_train_batches, "
            "or set trainer.should_stop"
        )
