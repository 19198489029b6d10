"""The kind of config that picks a type of device."""

from abc import ABC, abstractmethod
from typing import Annotated, Literal, TypeAlias

import torch

from nshtrainer import _native
from nshtrainer._config import Config, Registry, fields, to_tree


class AcceleratorConfigBase(Config, ABC):
    """The base of configs that pick a type of device."""

    @abstractmethod
    def create_accelerator(self) -> torch.device:
        """A device of the type to use."""


class _NativeAcceleratorConfig(AcceleratorConfigBase):
    def create_accelerator(self) -> torch.device:
        return torch.device(_native.create_accelerator(to_tree(self)))


accelerator_registry = Registry(AcceleratorConfigBase, discriminator="name", kind="accelerator")
AcceleratorConfig: TypeAlias = Annotated[AcceleratorConfigBase, accelerator_registry]
AcceleratorLiteral: TypeAlias = Literal["auto", "cpu", "gpu", "cuda", "mps"]


@accelerator_registry.register
class CPUAcceleratorConfig(fields.CPUAcceleratorConfig, _NativeAcceleratorConfig):
    pass


@accelerator_registry.register
class CUDAAcceleratorConfig(fields.CUDAAcceleratorConfig, _NativeAcceleratorConfig):
    pass


@accelerator_registry.register
class MPSAcceleratorConfig(fields.MPSAcceleratorConfig, _NativeAcceleratorConfig):
    pass


@accelerator_registry.register
class XLAAcceleratorConfig(fields.XLAAcceleratorConfig, _NativeAcceleratorConfig):
    pass
