"""Sharding with DeepSpeed's ZeRO."""

import math
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import torch
from deepspeed.accelerator import get_accelerator

from nshtrainer._adapters.optimizers import step_hook_tables, stock_class_name
from nshtrainer._output import logger
from nshtrainer._sharded.base import Sharder, State, Step, parameters_of
from nshtrainer._sharded.zero_engine import ZeroEngine
from nshtrainer._sharded.zero_parts import ZeroParts

if TYPE_CHECKING:
    from nshtrainer.trainer.strategy import DeepSpeedStrategyConfig


class ZeroSharder(Sharder):
    """The module is DeepSpeed's for the length of a fit, and otherwise whole on every rank."""

    name = "deepspeed"

    def __init__(self, config: "DeepSpeedStrategyConfig") -> None:
        super().__init__(config.timeout)
        self._config = config
        self._engine: Any = None
        self._evaluating: ExitStack | None = None
        self._gradients = "accumulating"

    def place(self, device: torch.device, dtype: torch.dtype | None) -> None:
        self.finish()  # An interrupted fit did not.
        module = self.module
        if get_accelerator().device_name() != device.type:
            raise self.unsupported(f"the {device.type}", f"set DS_ACCELERATOR={device.type}")
        if device.index not in (None, module.local_rank):
            raise self.unsupported("choosing devices by index", "set CUDA_VISIBLE_DEVICES")
        self.convert()
        module.to(device=device, dtype=dtype)
        self.take_from_first_rank(module.parameters())

    def weights_to_load(self, state: State) -> State:
        return state

    def set_up_optimizer(self, optimizer: Any, scales_loss: bool) -> None:
        # ZeRO flattens the parameters, which changes the result of any rule that sees their shapes.
        if stock_class_name(optimizer) is None or any(step_hook_tables(optimizer)[2:]):
            what = "an optimizer other than torch's Adam, AdamW or SGD with no hooks"
            raise self.unsupported(what, "use strategy fsdp")
        types = {parameter.dtype for parameter in self.module.parameters()}
        if scales_loss or types not in ({torch.float32}, {torch.bfloat16}):
            raise self.unsupported("this precision", "use 32-true, bf16-true or bf16-mixed")
        self._engine = ZeroEngine(self.module, optimizer, self._config)
        self._parts = ZeroParts(self._engine.zero, self._config.stage)
        self._gradients = "accumulating"

    def load_state(self, optimizer: Any, state: State) -> None:
        self._parts.load(optimizer, state)

    def begin_pass(self, stage: str) -> None:
        if stage != "train" and self._engine is not None and self._evaluating is None:
            self._evaluating = ExitStack()
            self._evaluating.enter_context(self._engine.whole_weights())

    def _end_evaluation(self) -> None:
        if self._evaluating is not None:
            self._evaluating.close()
            self._evaluating = None

    def training_step(self, step: Step, *args: Any) -> Any:
        self._end_evaluation()
        self._engine.engine.set_gradient_accumulation_boundary(False)
        return self._engine.engine(step, *args)

    def skip_backward(self) -> None:
        raise self.unsupported("skipping a batch", "use strategy fsdp")

    def expect_last_backward(self) -> None:
        self._engine.engine.set_gradient_accumulation_boundary(True)
        self._gradients = "ready"

    def own_weight(self, parameter: Any) -> torch.Tensor:
        part = None if self._engine is None else self._parts.parts.get(parameter)
        return parameter.detach() if part is None else part.within(part.flat)

    def own_gradient(self, parameter: Any) -> torch.Tensor | None:
        if self._gradients == "dropped" or parameter not in self._parts.parts:
            return None
        own = self._engine.gradient(parameter) if self._gradients == "ready" else None
        if own is None:
            return torch.empty(0, dtype=parameter.dtype, device=parameter.device)
        part: torch.Tensor = own.view(-1)[: self._parts.parts[parameter].size]  # No padding.
        return part

    def drop_gradients(self, optimizer: Any) -> None:
        # DeepSpeed's one way to pass over an update is to find it not finite.
        for parameter in self._parts.parts:
            if (gradient := self.own_gradient(parameter)) is not None:
                gradient.fill_(math.inf)
        self._gradients = "dropped"

    def step(self, optimizer: Any) -> None:
        if {p for p in parameters_of(optimizer) if p.requires_grad} != self._parts.parts.keys():
            raise self.unsupported("changing which parameters train during a fit")
        if not self._engine.step(optimizer) and self._gradients != "dropped":
            logger.warning("DeepSpeed skipped an update whose gradients were not finite")
        self._gradients = "accumulating"
        optimizer._opt_called = True  # Schedulers warn unless they see this.

    def evaluation_step(self, step: Step, *args: Any) -> Any:
        return step(*args)

    def end_evaluation_loader(self) -> None:
        """No rank needs another to evaluate."""

    def weights_to_save(self) -> State:
        with ExitStack() as stack:
            if self._engine is not None and self._evaluating is None:
                stack.enter_context(self._engine.whole_weights())
            state: State = self.module.state_dict()
        return state

    def state_to_save(self, optimizer: Any) -> State:
        return self._parts.whole_state(optimizer)

    def finish(self) -> None:
        self._end_evaluation()
        if self._engine is not None:
            self._engine.release()
            self._engine = None
