"""Python callbacks as the engine calls them."""

from functools import partial
from typing import Any, NoReturn

from nshtrainer._adapters.overrides import Hooks, fit_batch_hooks, overrides, refuse_removed_hooks
from nshtrainer.callbacks.callback import HOOK_NAMES
from nshtrainer.callbacks.native import NativeCallback
from nshtrainer.utilities.exceptions import MisconfigurationException

ORDINARY, MONITOR, CHECKPOINT = range(3)


class LentCallbacks(list[Any]):
    """The callbacks during a run, when the engine would not see a change to them."""

    def _refuse(self, *args: Any) -> NoReturn:
        raise MisconfigurationException(
            "the callbacks cannot change during a run; pass them to the Trainer, or return them "
            "from configure_callbacks"
        )

    append = extend = insert = remove = pop = clear = _refuse
    __setitem__ = __delitem__ = __iadd__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def callback_hooks(callback: object, trainer: object, module: object) -> Hooks:
    """The callback's overridden hooks, with the trainer and module bound."""
    refuse_removed_hooks(callback)
    found = overrides(callback, HOOK_NAMES)
    hooks: Hooks = {name: partial(hook, trainer, module) for name, hook in found.items()}
    if saved := found.get("on_checkpoint_saved"):
        hooks["on_checkpoint_saved"] = lambda path, metadata: saved(path, metadata, trainer, module)
    return fit_batch_hooks(hooks) | overrides(callback, ("state_dict", "load_state_dict"))


def role_of(callback: object) -> int:
    """The `nt::Callback::Role` of a callback, which may derive from Lightning's own classes."""
    ancestry = {base.__name__ for base in type(callback).__mro__}
    if ancestry & {"Checkpoint", "TopCheckpoints"}:
        return CHECKPOINT
    return MONITOR if "EarlyStopping" in ancestry else ORDINARY


def wrap_native(native: Any, class_name: str) -> NativeCallback:
    """A Python callback around one that a config built in C++."""
    cls = NativeCallback.wrappers.get(class_name, NativeCallback)
    wrapper = cls.__new__(cls)
    NativeCallback.__init__(wrapper, native)
    return wrapper
