"""A tensor's element type as a config."""

from typing import Any, cast

import torch
from typing_extensions import Self

from nshtrainer._config import Config, fields
from nshtrainer.util.bf16 import is_bf16_supported_no_emulation

_BY_PRECISION = {
    "64": "float64",
    "32": "float32",
    "16": "float16",
    "fp16": "float16",
    "bf16": "bfloat16",
}


class DTypeConfig(fields.DTypeConfig, Config):
    @property
    def torch_dtype(self) -> torch.dtype:
        """The type itself."""
        return cast(torch.dtype, getattr(torch, self.name))

    @classmethod
    def from_trainer_config(cls, config: Any) -> Self:
        """The type that a trainer with this config computes in."""
        precision = str(config.precision or "32-true")
        if precision == "16-mixed-auto":
            # Without a GPU the trainer runs on the CPU, where mixed precision is bfloat16.
            on_cpu = not torch.cuda.is_available() or config.accelerator == "cpu"
            precision = "bf16" if on_cpu or is_bf16_supported_no_emulation() else "16"
        return cls.model_validate({"name": _BY_PRECISION[precision.partition("-")[0]]})


DTypeName = DTypeConfig.model_fields["name"].annotation
"""The `Literal` of every name."""
