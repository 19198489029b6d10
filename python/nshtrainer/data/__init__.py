"""Datasets and loaders."""

from nshtrainer.data import dataset_transform
from nshtrainer.data import dataset_transform as transform
from nshtrainer.data.balanced_batch_sampler import BalancedBatchSampler
from nshtrainer.data.datamodule import LightningDataModule, LightningDataModuleBase

__all__ = [
    "BalancedBatchSampler",
    "LightningDataModule",
    "LightningDataModuleBase",
    "dataset_transform",
    "transform",
]
