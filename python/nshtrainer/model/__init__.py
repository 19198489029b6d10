"""The bases of users' models."""

from nshtrainer.model.base import LightningModuleBase as LightningModuleBase
from nshtrainer.model.module import LightningModule as LightningModule
