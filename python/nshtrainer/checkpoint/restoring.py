"""Building modules and configs from what a checkpoint holds."""

import inspect
import os
import warnings
from collections import OrderedDict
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


def layer_versions(module: Any) -> dict[str, int]:
    """The layers whose state has changed its layout, which a `state_dict` notes in `_metadata`."""
    layers = module.named_modules(remove_duplicate=False)
    return {name: layer._version for name, layer in layers if layer._version != 1}


def load_weights(
    module: Any, state: Any, versions: Mapping[str, int] | None, strict: bool | None = None
) -> Any:
    """Loads a state whose layers had these versions, or by default the ones that they have now."""
    quantize_as_saved(module, state)
    if not hasattr(state, "_metadata"):
        versions = layer_versions(module) if versions is None else versions
        names = (name for name, _ in module.named_modules(remove_duplicate=False))
        state = OrderedDict(state)
        state._metadata = {name: {"version": versions.get(name, 1)} for name in names}
    return module.load_state_dict(state, module.strict_loading if strict is None else strict)


def restore_module(module: Any, checkpoint: dict[str, Any], strict: bool | None) -> None:
    """Gives a new module its layers and its weights."""
    if strict and not module.strict_loading:
        raise ValueError("strict is True, but the module's strict_loading is False")
    module.configure_model()
    module.on_load_checkpoint(checkpoint)
    if "state_dict" not in checkpoint:
        raise ValueError(
            "the file has no state_dict, so it is not a checkpoint; use load_state_dict"
        )
    versions = checkpoint.get("nshtrainer", {}).get("layer_versions")
    keys = load_weights(module, checkpoint["state_dict"], versions, strict)
    if keys.missing_keys or keys.unexpected_keys:
        warnings.warn(
            f"the checkpoint lacks {keys.missing_keys} and has the extra {keys.unexpected_keys}",
            stacklevel=4,
        )


def restore_datamodule(datamodule: Any, checkpoint: dict[str, Any]) -> None:
    """Gives a new data module its state, if the checkpoint has it."""
    if (key := type(datamodule).__qualname__) in checkpoint:
        datamodule.load_state_dict(checkpoint[key])
