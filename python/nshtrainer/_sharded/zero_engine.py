"""Lends a module to DeepSpeed's engine, and gets it back as it was."""

import copy
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import deepspeed
import torch

from nshtrainer._sharded.base import Step

if TYPE_CHECKING:
    from nshtrainer.trainer.strategy import DeepSpeedStrategyConfig


class _Steps(torch.nn.Module):
    """A module whose forward is whichever step it is given."""

    def __init__(self, module: torch.nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, step: Step, *args: Any) -> Any:
        return step(*args)


class ZeroEngine:
    """DeepSpeed rewrites its optimizer's groups, so it gets a twin that follows the real one."""

    def __init__(self, module: Any, optimizer: Any, config: "DeepSpeedStrategyConfig") -> None:
        self._module, self._stage = module, config.stage
        twin = copy.copy(optimizer)
        twin.state = defaultdict(dict)
        trained = [[p for p in g["params"] if p.requires_grad] for g in optimizer.param_groups]
        self._group_numbers = [number for number, group in enumerate(trained) if group]
        twin.param_groups = [
            optimizer.param_groups[number] | {"params": trained[number]}
            for number in self._group_numbers
        ]
        owners = [*module.modules(), *module.parameters()]
        before = [set(vars(owner)) for owner in owners]
        os.environ.setdefault("LOCAL_RANK", str(module.local_rank))
        # It would compile this for inference, which is never run here.
        deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
        self.engine, self.zero, _, _ = deepspeed.initialize(
            model=_Steps(module), optimizer=twin, config=_settings(module, config)
        )
        self._added = [(o, set(vars(o)) - keys) for o, keys in zip(owners, before, strict=True)]
        groups = self.zero.fp16_groups if config.stage == 3 else []
        self._places = {p: (i, j) for i, group in enumerate(groups) for j, p in enumerate(group)}

    def step(self, optimizer: Any) -> bool:
        """Steps with the optimizer's present options; False if a gradient was not finite."""
        for number, group in zip(
            self._group_numbers, self.zero.optimizer.param_groups, strict=True
        ):
            group.update(optimizer.param_groups[number] | {"params": group["params"]})
        self.engine.step()
        return bool(self.engine.was_step_applied())

    def gradient(self, parameter: Any) -> torch.Tensor | None:
        """This rank's part of a gradient, after an update's last backward, if it has a part."""
        if self._stage == 3:
            group, place = self._places[parameter]
            gradient: torch.Tensor = self.zero.averaged_gradients[group][place]
            return gradient
        if (mapping := parameter._hp_mapping) is None:
            return None
        fragment: torch.Tensor = mapping.get_lp_grad_fragment(parameter._index_in_param_group)
        return fragment

    @contextmanager
    def whole_weights(self) -> Iterator[None]:
        """Gives each rank a module that runs without the others."""
        if self._stage < 3:
            yield
            return
        handles = self.zero.parameter_offload.forward_hooks
        hooks = [(h.hooks_dict_ref(), h.id, h.hooks_dict_ref()[h.id]) for h in handles]
        with deepspeed.zero.GatheredParameters(list(self._module.parameters())):
            for table, key, _ in hooks:
                table[key] = lambda *args, **kwargs: None
            try:
                yield
            finally:
                for table, key, hook in hooks:
                    table[key] = hook

    def release(self) -> None:
        """Leaves an ordinary module with the trained weights."""
        with self.whole_weights():
            weights = {parameter: parameter.data for parameter in self._module.parameters()}
        self.engine.destroy()
        for parameter in list(weights):
            parameter.data = weights.pop(parameter).clone()  # It was a view of a flat buffer.
        for layer in self._module.modules():
            layer._parameters = dict(layer._parameters.items())
        for owner, keys in self._added:
            for key in keys:
                vars(owner).pop(key, None)


def _settings(module: torch.nn.Module, config: "DeepSpeedStrategyConfig") -> dict[str, Any]:
    bucket = min(config.bucket_size, sum(p.numel() for p in module.parameters()))
    bfloat16 = any(p.dtype == torch.bfloat16 for p in module.parameters())
    return {
        # The loop batches, accumulates and clips.
        "train_micro_batch_size_per_gpu": 1,
        "gradient_accumulation_steps": 1,
        "gradient_clipping": 0,
        "bf16": {"enabled": bfloat16, "check_grad_overflow": True},
        "zero_allow_untested_optimizer": True,
        "zero_optimization": {
            "stage": config.stage,
            "reduce_bucket_size": bucket,
            "allgather_bucket_size": bucket + bucket % 2,
        },
    }
