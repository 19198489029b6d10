"""Translates between DeepSpeed's flat partitions and the state of each parameter."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
import torch.distributed as dist

from nshtrainer._sharded.base import State, parameters_of
from nshtrainer.utilities.exceptions import MisconfigurationException


@dataclass
class Part:
    """Where this rank keeps its elements of one parameter."""

    shape: torch.Size
    flat: torch.Tensor
    """The float32 weights that the optimizer steps."""
    offset: int = 0
    """The place of the first element there."""
    start: int = 0
    """Its place in the parameter."""
    size: int = 0

    def within(self, flat: torch.Tensor) -> torch.Tensor:
        """The elements, in a tensor that is laid out like `flat`."""
        return flat.detach().narrow(0, self.offset, self.size)

    def gather(self, flat: torch.Tensor) -> torch.Tensor:
        """Those of all ranks, on rank 0; the other ranks get only the shape."""
        whole = flat.new_zeros(self.shape)
        whole.view(-1).narrow(0, self.start, self.size).copy_(self.within(flat))
        dist.reduce(whole, 0)
        return whole.cpu() if dist.get_rank() == 0 else whole.to("meta")

    def fill(self, flat: torch.Tensor, whole: torch.Tensor) -> None:
        """Takes them from a tensor of the parameter's shape."""
        if whole.shape != self.shape:
            raise MisconfigurationException(
                f"the saved optimizer has a state of shape {whole.shape} for one of {self.shape}"
            )
        self.within(flat).copy_(whole.flatten().narrow(0, self.start, self.size))


class ZeroParts:
    """This rank's share of an optimizer's state, which outlives DeepSpeed's engine."""

    def __init__(self, zero: Any, stage: int) -> None:
        self.parts = dict(_stage_3_parts(zero) if stage == 3 else _stage_1_parts(zero))
        self._state = zero.optimizer.state

    def whole_state(self, optimizer: Any) -> State:
        """What the optimizer's `state_dict` would be, had it taken the steps itself."""
        state, masters = {}, {}
        for number, parameter in enumerate(parameters_of(optimizer)):
            if (part := self.parts.get(parameter)) is None:
                continue
            if own := self._state.get(part.flat):
                state[number] = {
                    key: part.gather(value) if value.dim() else value.clone()
                    for key, value in own.items()
                }
            if parameter.dtype != part.flat.dtype:
                masters[number] = part.gather(part.flat)
        whole: State = optimizer.state_dict() | {"state": state}
        return whole | {"master_weights": masters} if masters else whole

    def load(self, optimizer: Any, whole: State) -> None:
        """Takes this rank's share of that."""
        optimizer.load_state_dict(whole | {"state": {}})
        for number, parameter in enumerate(parameters_of(optimizer)):
            if (part := self.parts.get(parameter)) is None:
                continue
            own = self._state[part.flat]
            for key, value in whole["state"].get(number, {}).items():
                if value.dim():
                    own[key] = own[key] if key in own else torch.zeros_like(part.flat)
                    part.fill(own[key], value)
                elif own.setdefault(key, value.clone()) != value:
                    raise MisconfigurationException(
                        f"the saved parameters of one group differ in their {key}, which "
                        "DeepSpeed keeps once; resume with strategy fsdp or ddp"
                    )
            if (master := whole.get("master_weights", {}).get(number)) is not None:
                part.fill(part.flat, master)


def _stage_1_parts(zero: Any) -> Iterator[tuple[Any, Part]]:
    """Each group is laid end to end and then cut, as also in stage 2."""
    for flat, group in zip(zero.single_partition_of_fp32_groups, zero.bit16_groups, strict=True):
        for parameter in group:
            part = Part(parameter.shape, flat)
            if (mapping := parameter._hp_mapping) is not None:
                part.offset = mapping.hp_fragment_address.start
                part.start = mapping.lp_fragment_address.start
                part.size = mapping.lp_fragment_address.numel
            yield parameter, part


def _stage_3_parts(zero: Any) -> Iterator[tuple[Any, Part]]:
    """Each parameter is padded and cut by itself."""
    for flat, group in zip(zero.fp32_partitioned_groups_flat, zero.fp16_groups, strict=True):
        for parameter in group:
            _, offset, padded = zero.grad_position[zero.get_param_id(parameter)]
            start = min(padded * dist.get_rank(), parameter.ds_numel)
            size = min(padded, parameter.ds_numel - start)
            yield parameter, Part(parameter.ds_shape, flat, offset, start, size)
