"""The kind of config that decides how work is spread over devices."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from nshtrainer import _native
from nshtrainer._config import Config, Registry, fields, to_tree
from nshtrainer._config.optional import import_optional
from nshtrainer.util.config import DTypeConfig  # noqa: F401 (for the fields of that type)
from nshtrainer.utilities.exceptions import MisconfigurationException

if TYPE_CHECKING:
    from nshtrainer.trainer.config import TrainerConfig


class StrategyConfigBase(Config, ABC):
    """The base of configs that build a strategy."""

    @abstractmethod
    def create_strategy(self, trainer_config: TrainerConfig) -> Any:
        """A strategy, such as `nshtrainer.strategies.DDPStrategy(...)`."""


strategy_registry = Registry(StrategyConfigBase, discriminator="name", kind="strategy")
StrategyConfig: TypeAlias = Annotated[StrategyConfigBase, strategy_registry]
StrategyLiteral: TypeAlias = Literal[
    "auto",
    "single_device",
    "ddp",
    "ddp_spawn",
    "ddp_fork",
    "ddp_notebook",
    "ddp_find_unused_parameters_true",
    "ddp_find_unused_parameters_false",
    "ddp_spawn_find_unused_parameters_true",
    "ddp_spawn_find_unused_parameters_false",
    "ddp_fork_find_unused_parameters_true",
    "ddp_fork_find_unused_parameters_false",
    "fsdp",
    "fsdp_cpu_offload",
    "deepspeed",
    "deepspeed_stage_1",
    "deepspeed_stage_2",
    "deepspeed_stage_3",
]


@strategy_registry.register
class DDPStrategyConfig(fields.DDPStrategyConfig, StrategyConfigBase):
    def create_strategy(self, trainer_config: TrainerConfig) -> Any:
        return _native.create_strategy(to_tree(self))


class _PythonStrategyConfig(StrategyConfigBase):
    """The base of configs that C++ declares, and only Python can build."""

    def _needs_python(self) -> bool:
        return True


@strategy_registry.register
class FSDPStrategyConfig(fields.FSDPStrategyConfig, _PythonStrategyConfig):
    def create_strategy(self, trainer_config: TrainerConfig) -> Any:
        from nshtrainer._sharded.fsdp import FSDPSharder

        return FSDPSharder(self)


@strategy_registry.register
class DeepSpeedStrategyConfig(fields.DeepSpeedStrategyConfig, _PythonStrategyConfig):
    def create_strategy(self, trainer_config: TrainerConfig) -> Any:
        import_optional("deepspeed", "deepspeed")
        from nshtrainer._sharded.zero import ZeroSharder

        return ZeroSharder(self)


def sharded_strategy_named(name: object) -> StrategyConfigBase | None:
    """The config that a name such as `fsdp` stands for, or None if it is the engine's to read."""
    if not isinstance(name, str) or not name.startswith(("fsdp", "deepspeed")):
        return None
    known: dict[str, StrategyConfigBase] = {
        "fsdp": FSDPStrategyConfig(),
        "fsdp_cpu_offload": FSDPStrategyConfig(cpu_offload=True),
        "deepspeed": DeepSpeedStrategyConfig(),
        **{f"deepspeed_stage_{n}": DeepSpeedStrategyConfig(stage=n) for n in (1, 2, 3)},
    }
    if name not in known:
        raise MisconfigurationException(f"strategy {name} is not supported; use {', '.join(known)}")
    return known[name]


def build_strategy(config: StrategyConfigBase, trainer_config: TrainerConfig) -> Any:
    """The engine's strategy for a config, whose factory may give one that stands for another."""
    built = config.create_strategy(trainer_config)
    inner = getattr(built, "config", None)
    return build_strategy(inner, trainer_config) if isinstance(inner, StrategyConfigBase) else built
