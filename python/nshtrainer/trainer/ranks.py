"""`trainer.strategy`: this process's place among the ranks, and what they do together."""

import contextlib
import reprlib
from collections.abc import Collection, Iterator
from datetime import timedelta
from typing import Any, Literal, TypeVar

import torch
import torch.distributed as dist
from torch.utils._pytree import tree_leaves, tree_map

from nshtrainer.trainer.strategy import (
    DDPStrategyConfig,
    DeepSpeedStrategyConfig,
    FSDPStrategyConfig,
)
from nshtrainer.utilities.exceptions import MisconfigurationException

_T = TypeVar("_T")


def _from_ranks(name: str) -> Any:
    return property(lambda self: getattr(self._run.ranks, name))


class _AllGather(torch.autograd.Function):
    """Each rank's tensor gets the gradients that all ranks computed for it."""

    @staticmethod
    def forward(ctx: Any, own: torch.Tensor, group: Any) -> torch.Tensor:
        ctx.group = group
        gathered = own.new_empty((dist.get_world_size(group), *own.shape))
        dist.all_gather(list(gathered), own.contiguous(), group)
        return gathered

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        total = gradient.clone(memory_format=torch.contiguous_format)
        dist.all_reduce(total, group=ctx.group)
        return total[dist.get_rank(ctx.group)], None


class Strategy:
    """The collective operations. All ranks call each; in one process it is the identity."""

    _run: Any
    _trainer: Any  # A weak proxy.
    shares_gradients = True

    global_rank: int = _from_ranks("global_rank")
    local_rank: int = _from_ranks("local_rank")
    node_rank: int = _from_ranks("node_rank")
    world_size: int = _from_ranks("world_size")
    num_nodes: int = _from_ranks("nodes")

    @staticmethod
    def of(run: Any) -> "Strategy":
        """The view of an engine's strategy."""
        cls = {
            "single_device": SingleDeviceStrategy,
            "ddp": DDPStrategy,
            "fsdp": FSDPStrategy,
            "deepspeed": DeepSpeedStrategy,
        }.get(run.strategy_name, Strategy)
        strategy: Strategy = object.__new__(cls)
        strategy._run = run
        return strategy

    @property
    def is_global_zero(self) -> bool:
        """Whether this is the rank that decides and writes."""
        return self.global_rank == 0

    @property
    def root_device(self) -> torch.device:
        """This rank's device."""
        device: torch.device = self._run.device
        return device

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("optimizers", "lr_scheduler_configs"):
            raise AttributeError(f"the strategy holds no {name}; assign trainer.{name}")
        super().__setattr__(name, value)

    def connect(self, model: Any) -> None:
        """Gives the trainer its model without running it, as `save_checkpoint` needs."""
        if self._trainer._running:
            raise RuntimeError("cannot connect a model inside a run")
        self._trainer._attach(model, None, loaders_given=False)

    def barrier(self, name: str | None = None) -> None:
        """Waits for every process."""
        self._run.barrier()

    def broadcast(self, obj: _T, src: int = 0) -> _T:
        """The object of process `src`."""
        objects = [obj]
        if self._run.may_communicate():
            dist.broadcast_object_list(objects, src)
        return objects[0]

    def reduce(self, tensor: _T, group: Any = None, reduce_op: Any = "mean") -> _T:
        """The tensor reduced over all processes, by a `ReduceOp` or the name of one."""
        if not isinstance(tensor, torch.Tensor) or not self._run.may_communicate():
            return tensor
        if isinstance(reduce_op, str):
            reduce_op = getattr(dist.ReduceOp, reduce_op.upper().replace("MEAN", "AVG"))
        mean = reduce_op == dist.ReduceOp.AVG
        total: Any = tensor.detach().clone(memory_format=torch.contiguous_format)
        dist.all_reduce(total, dist.ReduceOp.SUM if mean or reduce_op is None else reduce_op, group)
        return total / dist.get_world_size(group) if mean else total  # type: ignore[no-any-return]

    def reduce_boolean_decision(self, decision: bool, all: bool = True) -> bool:
        """Whether all, or any, of the processes decided so."""
        votes = torch.tensor(int(decision), device=self.root_device)
        return bool(self.reduce(votes, reduce_op="min" if all else "max"))

    def all_gather(self, tensor: Any, group: Any = None, sync_grads: bool = False) -> Any:
        """Each process's tensors and numbers, stacked along a new first dimension, if several."""
        connected = self._run.may_communicate()

        def gather(part: Any) -> Any:
            if not isinstance(part, int | float) and not hasattr(part, "__array__"):
                return part
            own = torch.as_tensor(part, device=self.root_device)
            if not connected:
                return own
            return _AllGather.apply(own if sync_grads else own.detach(), group)  # type: ignore[no-untyped-call]

        # Training's shares are padded, so its steps are spared this round trip.
        if connected and not self._trainer.training:
            self._require_equal_shapes(tensor, group)
        return tree_map(gather, tensor)

    def _require_equal_shapes(self, data: Any, group: Any) -> None:
        own = [tuple(getattr(part, "shape", ())) for part in tree_leaves(data)]
        shapes = self.all_gather_object(own, group)
        if any(other != own for other in shapes):
            raise MisconfigurationException(
                f"all_gather needs the same shapes on every rank, but got {reprlib.repr(shapes)}. "
                "Evaluation counts each sample once, so the ranks' shares may differ; use "
                "trainer.strategy.all_gather_object, or set pad_evaluation_shards to repeat samples"
            )

    def all_gather_object(self, obj: _T, group: Any = None) -> list[_T]:
        """Each process's object, in rank order."""
        if not self._run.may_communicate():
            return [obj]
        objects = [obj] * dist.get_world_size(group)
        dist.all_gather_object(objects, obj, group)
        return objects

    @contextlib.contextmanager
    def block_backward_sync(self) -> Iterator[None]:
        """Keeps the gradients of `manual_backward` on this rank until a later one, or the step."""
        outer, self.shares_gradients = self.shares_gradients, False
        try:
            yield
        finally:
            self.shares_gradients = outer


class SingleDeviceStrategy(Strategy):
    """One process on one device."""


class DDPStrategy(Strategy):
    """Data parallelism; as a `Trainer` keyword it stands for a `DDPStrategyConfig`.

    Unused parameters never need a search, so `find_unused_parameters` may have either value.
    """

    def __init__(
        self,
        *,
        start_method: Literal["popen", "spawn", "fork"] = "popen",
        timeout: timedelta = timedelta(minutes=30),
        find_unused_parameters: bool = False,
        **fields: Any,
    ) -> None:
        self.config = DDPStrategyConfig(start_method=start_method, timeout=timeout, **fields)


class FSDPStrategy(Strategy):
    """Fully sharded data parallelism; as a `Trainer` keyword it stands for an `FSDPStrategyConfig`.

    `auto_wrap_policy` is a set of layer classes.
    """

    def __init__(
        self,
        *,
        auto_wrap_policy: Collection[type] = (),
        sharding_strategy: Literal["FULL_SHARD", "SHARD_GRAD_OP"] = "FULL_SHARD",
        state_dict_type: Literal["full"] = "full",
        timeout: timedelta = timedelta(minutes=30),
        **fields: Any,
    ) -> None:
        if not isinstance(auto_wrap_policy, Collection):
            raise MisconfigurationException(
                "auto_wrap_policy must be a set of classes; for any other policy, set "
                "min_num_params, or call fully_shard in configure_model"
            )
        if sharding_strategy not in ("FULL_SHARD", "SHARD_GRAD_OP") or state_dict_type != "full":
            raise MisconfigurationException(
                "sharding_strategy must be FULL_SHARD or SHARD_GRAD_OP, and state_dict_type full"
            )
        implied = {
            "wrap_classes": sorted(cls.__name__ for cls in auto_wrap_policy),
            "reshard_after_forward": sharding_strategy == "FULL_SHARD",
            "timeout": timeout,
        }
        self.config = FSDPStrategyConfig.model_validate(implied | fields)


class DeepSpeedStrategy(Strategy):
    """DeepSpeed's ZeRO; as a `Trainer` keyword it stands for a `DeepSpeedStrategyConfig`."""

    def __init__(self, *, timeout: timedelta = timedelta(minutes=30), **fields: Any) -> None:
        self.config = DeepSpeedStrategyConfig(timeout=timeout, **fields)
