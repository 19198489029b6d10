"""Lets ranks evaluate unequal numbers of batches, though every forward needs all their shards."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
import torch.distributed as dist

_STEP_ENDED = -1


class UnevenEvaluation:
    """Ranks with no batch left join each gather that the first rank with one announces."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._leader: int | None = None

    @contextmanager
    def step(self, units: Callable[[], list[Any]]) -> Iterator[None]:
        """Surrounds a step on a rank that has a batch."""
        busy = self._busy_ranks(busy=True)
        if len(busy) == dist.get_world_size():
            yield
            return
        for number, unit in enumerate(units()):
            unit.set_custom_all_gather(_AnnouncedGather(partial(self._announce, number)))
        self._leader = busy[0]
        try:
            yield
            self._announce(_STEP_ENDED)
        finally:
            self._leader = None

    def serve(self, units: list[Any]) -> None:
        """Lends this rank's shards until no rank has a batch."""
        while busy := self._busy_ranks(busy=False):
            while (number := self._share(0, busy[0])) != _STEP_ENDED:
                units[number].unshard()
                units[number].reshard()

    def _busy_ranks(self, *, busy: bool) -> list[int]:
        flags = torch.zeros(dist.get_world_size(), dtype=torch.int32, device=self._device)
        flags[dist.get_rank()] = busy
        dist.all_reduce(flags)
        return flags.nonzero().flatten().tolist()

    def _announce(self, number: int) -> None:
        if self._leader is not None:
            self._share(number, self._leader)

    def _share(self, number: int, source: int) -> int:
        message = torch.tensor([number], device=self._device)
        dist.broadcast(message, source)
        return int(message)


class _AnnouncedGather:
    """FSDP's `AllGather` interface."""

    def __init__(self, announce: Callable[[], None]) -> None:
        self._announce = announce

    def allocate(self, size: Any, *, dtype: torch.dtype, device: torch.device) -> torch.Tensor:
        return torch.empty(size, dtype=dtype, device=device)

    def __call__(
        self, output_tensor: torch.Tensor, input_tensor: torch.Tensor, group: Any, async_op: bool
    ) -> Any:
        self._announce()
        return dist.all_gather_single(output_tensor, input_tensor, group=group, async_op=async_op)
