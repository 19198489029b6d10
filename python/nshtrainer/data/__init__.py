"""Datasets and loaders."""

from nshtrainer.data import dataset_transform
from nshtrainer.data import dataset_transform as transform
from nshtrainer.data.datamodule import LightningDataModule, LightningDataModuleBase

__all__ = ["LightningDataModule", "LightningDataModuleBase", "dataset_transform", "transform"]
