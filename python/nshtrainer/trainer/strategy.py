"""The kind of config that decides how work is spread over devices."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from nshtrainer import _native
from nshtrainer._config import Config, Registry, fields, to_tree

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
]


@strategy_registry.register
class DDPStrategyConfig(fields.DDPStrategyConfig, StrategyConfigBase):
    def create_strategy(self, trainer_config: TrainerConfig) -> Any:
        return _native.create_strategy(to_tree(self))


def build_strategy(config: StrategyConfigBase, trainer_config: TrainerConfig) -> Any:
    """The engine's strategy for a config, whose factory may give one that stands for another."""
    built = config.create_strategy(trainer_config)
    inner = getattr(built, "config", None)
    return build_strategy(inner, trainer_config) if isinstance(inner, StrategyConfigBase) else built
