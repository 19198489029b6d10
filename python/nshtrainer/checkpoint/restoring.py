"""Building modules and configs from what a checkpoint holds."""

import inspect
import os
import warnings
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from nshtrainer._config import from_public_tree
from nshtrainer.checkpoint.files import load_checkpoint
from nshtrainer.nn._quantizing import quantize_as_saved
from nshtrainer.utilities.parsing import AttributeDict

_T = TypeVar("_T")

CheckpointSource = Mapping[str, Any] | str | os.PathLike[str]
DictUpdate = Callable[[dict[str, Any]], dict[str, Any]] | None


def open_checkpoint(
    source: CheckpointSource, map_location: Any = None, weights_only: bool | None = None
) -> dict[str, Any]:
    """The checkpoint in a file, or a shallow copy of one that is already loaded."""
    if isinstance(source, Mapping):
        return dict(source)
    return dict(load_checkpoint(source, map_location, weights_only is not False))


def stored_config(
    cls: type[_T],
    checkpoint: Mapping[str, Any],
    key: str,
    strict: bool | None,
    update_hparams: Callable[[_T], _T] | None,
    update_hparams_dict: DictUpdate,
) -> _T:
    """The config under `key`, updated as a dict before validation and as a config after it."""
    if key not in checkpoint:
        raise ValueError(f"the checkpoint has no {key}")
    tree = dict(checkpoint[key])
    config = from_public_tree(
        cls, update_hparams_dict(tree) if update_hparams_dict else tree, strict
    )
    return update_hparams(config) if update_hparams else config


def construct(
    cls: type[_T], checkpoint: Mapping[str, Any], prefix: str, overrides: dict[str, Any]
) -> _T:
    """Calls the class with the arguments that `save_hyperparameters` kept, and these overrides."""
    saved = dict(checkpoint.get(f"{prefix}hyper_parameters", {}))
    parameters = inspect.signature(cls).parameters
    name: str = checkpoint.get(f"{prefix}hparams_name") or "kwargs"
    arguments = (
        {name: AttributeDict(saved)} if name in parameters and name != "kwargs" else saved
    ) | overrides
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        arguments = {k: v for k, v in arguments.items() if k in parameters or k in overrides}
    return cls(**arguments)


def restore_module(module: Any, checkpoint: dict[str, Any], strict: bool | None) -> None:
    """Gives a new module its layers and its weights."""
    if strict and not module.strict_loading:
        raise ValueError("strict is True, but the module's strict_loading is False")
    module.configure_model()
    module.on_load_checkpoint(checkpoint)
    quantize_as_saved(module, checkpoint["state_dict"])
    keys = module.load_state_dict(
        checkpoint["state_dict"], module.strict_loading if strict is None else strict
    )
    if keys.missing_keys or keys.unexpected_keys:
        warnings.warn(
            f"the checkpoint lacks {keys.missing_keys} and has the extra {keys.unexpected_keys}",
            stacklevel=4,
        )


def restore_datamodule(datamodule: Any, checkpoint: dict[str, Any]) -> None:
    """Gives a new data module its state, if the checkpoint has it."""
    if (key := type(datamodule).__qualname__) in checkpoint:
        datamodule.load_state_dict(checkpoint[key])
