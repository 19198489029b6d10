"""Sharding with torch's `fully_shard`."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
import torch.distributed as dist
from torch.distributed import fsdp
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import DTensor, Replicate, distribute_tensor

from nshtrainer._sharded.base import Sharder, State, Step, parameters_of
from nshtrainer._sharded.fsdp_evaluation import UnevenEvaluation
from nshtrainer._sharded.fsdp_units import choose_units
from nshtrainer.model.module import LightningModule
from nshtrainer.utilities.exceptions import MisconfigurationException

if TYPE_CHECKING:
    from nshtrainer.trainer.strategy import FSDPStrategyConfig


class FSDPSharder(Sharder):
    """The parameters become `DTensor`s, and stay so after the entry point."""

    name = "fsdp"

    def __init__(self, config: "FSDPStrategyConfig") -> None:
        super().__init__(config.timeout)
        if not hasattr(fsdp.FSDPModule, "set_reduce_scatter_unused_params"):
            raise self.unsupported(f"torch {torch.__version__}", "install 2.13 or later")
        self._config = config

    def attach(self, module: Any, hooks: dict[str, Any]) -> None:
        super().attach(module, hooks)
        if configure := hooks.get("configure_model"):
            hooks["configure_model"] = partial(self._configure_model, configure)

    def _configure_model(self, configure: Callable[[], None]) -> None:
        with self._replacing_parameters():
            configure()

    @contextmanager
    def _replacing_parameters(self) -> Iterator[None]:
        """Each rank keeps a slice of its own weights, so these must first be rank 0's."""
        module = self.module
        self.take_from_first_rank(p for p in module.parameters() if not isinstance(p, DTensor))
        names = {parameter: name for name, parameter in module.named_parameters()}
        yield
        if shared := getattr(module, "shared_parameters", None):
            shared[:] = [
                (module.get_parameter(names[p]) if p in names else p, uses) for p, uses in shared
            ]

    def place(self, device: torch.device, dtype: torch.dtype | None) -> None:
        module = self.module
        self._device, self._evaluation = device, UnevenEvaluation(device)
        self._reshard()
        self.convert()
        if dtype is not None and any(p.dtype != dtype for p in module.parameters()):
            module.to(dtype=dtype)
        with self._replacing_parameters():
            self._shard()
        for name, parameter in module.named_parameters():
            if not _is_divided_once(parameter):
                raise self.unsupported(
                    f"keeping {name} on several ranks", "shard it over a mesh of one dimension"
                )
        for layer in module.modules():
            if next(layer.parameters(), None) is None:
                layer.to(device)  # Such as a metric, whose states are not buffers.
            elif isinstance(layer, LightningModule):
                layer._device = device
        # Otherwise ranks that leave different parameters unused would add unlike gradients.
        module.set_reduce_scatter_unused_params(True)
        module.set_reshard_after_forward(False, recurse=False)
        if not hasattr(module, "_run_as_forward"):
            module._run_as_forward = lambda step, *args: step(*args)
            fsdp.register_fsdp_forward_method(module, "_run_as_forward")

    def _shard(self) -> None:
        module, config = self.module, self._config
        if isinstance(module, fsdp.FSDPModule):
            return
        param_dtype, reduce_dtype = (
            None if dtype is None else dtype.torch_dtype
            for dtype in (config.param_dtype, config.reduce_dtype)
        )
        mesh = init_device_mesh(self._device.type, (dist.get_world_size(),))
        offload = fsdp.CPUOffloadPolicy(pin_memory=self._device.type == "cuda")
        for unit in (*choose_units(module, config.wrap_classes, config.min_num_params), module):
            fsdp.fully_shard(
                unit,
                mesh=mesh,
                reshard_after_forward=config.reshard_after_forward,
                mp_policy=fsdp.MixedPrecisionPolicy(param_dtype, reduce_dtype),
                offload_policy=offload if config.cpu_offload else fsdp.OffloadPolicy(),
            )

    def _units(self) -> list[Any]:
        return [layer for layer in self.module.modules() if isinstance(layer, fsdp.FSDPModule)]

    def _reshard(self) -> None:
        """A forward that no backward follows leaves some layers whole."""
        for unit in self._units():
            unit.reshard()

    def weights_to_load(self, state: State) -> State:
        self._reshard()
        own, parts = self.module.state_dict(), copy.copy(state)
        for name, whole in state.items():
            if isinstance(like := own.get(name), DTensor) and whole.shape == like.shape:
                parts[name] = _own_part(whole, like)
        return parts

    def set_up_optimizer(self, optimizer: Any, scales_loss: bool) -> None:
        if not all(isinstance(parameter, DTensor) for parameter in parameters_of(optimizer)):
            raise MisconfigurationException(
                "the optimizer has a parameter that is not sharded, so it would not be trained; "
                "take each from the module inside configure_optimizers, not from an earlier list"
            )

    def load_state(self, optimizer: Any, state: State) -> None:
        numbers = (number for group in state["param_groups"] for number in group["params"])
        parameters = dict(zip(numbers, parameters_of(optimizer), strict=False))
        parts = {
            number: {key: _own_part(value, parameters.get(number)) for key, value in own.items()}
            for number, own in state["state"].items()
        }
        optimizer.load_state_dict(state | {"state": parts})

    def training_step(self, step: Step, *args: Any) -> Any:
        return self.module._run_as_forward(step, *args)

    def skip_backward(self) -> None:
        self.module.reset_iter_state()

    def own_weight(self, parameter: Any) -> torch.Tensor:
        part: torch.Tensor = parameter.detach()
        return part.to_local() if isinstance(part, DTensor) else part

    def own_gradient(self, parameter: Any) -> torch.Tensor | None:
        return None if parameter.grad is None else self.own_weight(parameter.grad)

    def drop_gradients(self, optimizer: Any) -> None:
        for parameter in parameters_of(optimizer):
            parameter.grad = None

    def step(self, optimizer: Any) -> None:
        optimizer.step()
        self._reshard()

    def evaluation_step(self, step: Step, *args: Any) -> Any:
        with self._evaluation.step(self._units):
            return self.module._run_as_forward(step, *args)

    def end_evaluation_loader(self) -> None:
        self._reshard()
        self._evaluation.serve(self._units())

    def weights_to_save(self) -> State:
        self._reshard()
        state: State = self.module.state_dict()
        gathered: dict[int, Any] = {}
        kept = self.module.state_dict(keep_vars=True)  # So that tied weights are saved once.
        for name, part in state.items():
            if (identity := id(kept[name])) not in gathered:
                gathered[identity] = self._gather(part)
            state[name] = gathered[identity]
        return state

    def state_to_save(self, optimizer: Any) -> State:
        state: State = optimizer.state_dict()
        wholes = {
            number: {key: self._gather(value) for key, value in own.items()}
            for number, own in state["state"].items()
        }
        return state | {"state": wholes}

    def _gather(self, part: Any) -> Any:
        if not isinstance(part, DTensor):
            return part
        moved: Any = part.detach().to(self._device)
        whole = moved.full_tensor()
        return whole.cpu() if dist.get_rank() == 0 else part

    def finish(self) -> None:
        self._reshard()


def _is_divided_once(parameter: torch.Tensor) -> bool:
    return (
        isinstance(parameter, DTensor)
        and parameter.device_mesh.shape == (dist.get_world_size(),)
        and parameter.placements[0].is_shard()
    )


def _own_part(whole: Any, like: DTensor | None) -> Any:
    if like is None or not isinstance(whole, torch.Tensor) or whole.dim() == 0:
        return whole
    placements = like.placements if whole.shape == like.shape else [Replicate()]
    return distribute_tensor(whole, like.device_mesh, placements, src_data_rank=None)
