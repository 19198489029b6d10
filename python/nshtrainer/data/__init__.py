"""Datasets and loaders."""

from nshtrainer.data import dataset_transform
from nshtrainer.data import dataset_transform as transform

__all__ = ["dataset_transform", "transform"]
