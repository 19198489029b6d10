"""The typed module containers, under their older import path."""

from nshtrainer.nn.containers import TypedModuleDict, TypedModuleList

__all__ = ["TypedModuleDict", "TypedModuleList"]
