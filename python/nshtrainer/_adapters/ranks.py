"""What Python adds to starting and connecting ranks."""

import atexit
import os
import sys
import weakref
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist

from nshtrainer import _native
from nshtrainer.utilities.exceptions import MisconfigurationException
from nshtrainer.utilities.rank_zero import rank_zero_only


def _is_interactive() -> bool:
    """Whether there is no script that another process could run."""
    return not hasattr(sys.modules["__main__"], "__file__") or bool(sys.flags.interactive)


class FrontEnd:
    """Implements `nt::FrontEnd` on `torch.distributed`, whose default group torchmetrics needs."""

    def __init__(self, config: Any) -> None:
        # It may hold live objects, which C++ must not keep.
        self._config: Any = weakref.ref(config)
        self._replaced_hook = sys.excepthook
        self.spawns = False
        self.spawner: Any = None

    def prefers_all_devices(self) -> bool:
        return not _is_interactive()

    def start_method(self, wanted: str) -> str:
        if wanted == "fork" or not _is_interactive():
            self.spawns = wanted == "spawn"
            return wanted
        if self._config().strategy in (None, "auto"):
            return "fork"
        raise MisconfigurationException(
            "the other ranks cannot run an interactive session again; use strategy='ddp_notebook'"
        )

    def identify(self, run_id: str, ranks: Any) -> None:
        self._config().id = run_id
        rank_zero_only.rank = _native.process_rank()

    def start_ranks(self, world: Any, method: str) -> None:
        self.flush()
        if method == "popen":
            world.launch([])
        elif method == "spawn":
            world.launch(self.spawner.command())
        elif torch.cuda.is_initialized() or dist.is_initialized():  # type: ignore[no-untyped-call]
            raise MisconfigurationException(
                "ranks cannot be forked once CUDA or torch.distributed is in use; restart the "
                "interpreter, or run a script with strategy='ddp'"
            )
        else:
            world.fork()

    def create_groups(self, world: Any, device: torch.device, timeout: float) -> tuple[Any, Any]:
        if device.type == "cuda":
            torch.cuda.set_device(device)
        if not dist.is_initialized():
            # It stays set, so that groups which the user makes listen in the same place.
            if interface := world.gloo_interface():
                os.environ["GLOO_SOCKET_IFNAME"] = interface
            self._replaced_hook = sys.excepthook
            dist.init_process_group(
                "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo",
                store=dist.PrefixStore("python", world.store()),  # type: ignore[attr-defined]
                rank=world.ranks.global_rank,
                world_size=world.ranks.world_size,
                timeout=timedelta(seconds=timeout),
            )
            atexit.register(self.release_groups)
        ranks = world.ranks
        if (dist.get_rank(), dist.get_world_size()) != (ranks.global_rank, ranks.world_size):
            raise MisconfigurationException(
                f"torch.distributed is set up as rank {dist.get_rank()} of {dist.get_world_size()},"
                f" but this is rank {ranks.global_rank} of {ranks.world_size}"
            )
        if self.spawner:
            self.spawner.release()
        serves_cpu = "cpu:" in dist.get_backend_config()
        return dist.group.WORLD, dist.group.WORLD if serves_cpu else dist.new_group(backend="gloo")

    def release_groups(self) -> None:
        atexit.unregister(self.release_groups)
        if dist.is_initialized():
            dist.destroy_process_group()
        sys.excepthook = self._replaced_hook

    def flush(self) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
