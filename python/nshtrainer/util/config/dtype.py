"""A tensor's element type as a config."""

from typing import Any, cast

import torch
from typing_extensions import Self

from nshtrainer import _native
from nshtrainer._config import Config, fields

_BY_PRECISION = {
    "64": "float64",
    "32": "float32",
    "16": "float16",
    "fp16": "float16",
    "bf16": "bfloat16",
}


def engine_precision(name: str, trainer_config: Any) -> Any:
    """The plugin that `precision=name` gives a trainer with this config."""
    accelerator = trainer_config.accelerator or "auto"
    if not isinstance(accelerator, str):
        accelerator = accelerator.create_accelerator().type
    return _native.create_precision(name, accelerator)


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
            precision = engine_precision(precision, config).name()
        return cls.model_validate({"name": _BY_PRECISION[precision.partition("-")[0]]})


DTypeName = DTypeConfig.model_fields["name"].annotation
"""The `Literal` of every name."""
