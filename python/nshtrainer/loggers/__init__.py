"""Loggers and their configs."""

from nshtrainer.loggers.actsave import ActSaveLogger as ActSaveLogger
from nshtrainer.loggers.actsave import ActSaveLoggerConfig as ActSaveLoggerConfig
from nshtrainer.loggers.base import LoggerConfig as LoggerConfig
from nshtrainer.loggers.base import LoggerConfigBase as LoggerConfigBase
from nshtrainer.loggers.base import logger_registry as logger_registry
from nshtrainer.loggers.csv import CSVLogger as CSVLogger
from nshtrainer.loggers.csv import CSVLoggerConfig as CSVLoggerConfig
from nshtrainer.loggers.logger import Logger as Logger
from nshtrainer.loggers.tensorboard import TensorBoardLogger as TensorBoardLogger
from nshtrainer.loggers.tensorboard import TensorboardLoggerConfig as TensorboardLoggerConfig
from nshtrainer.loggers.wandb import WandbLogger as WandbLogger
from nshtrainer.loggers.wandb import WandbLoggerConfig as WandbLoggerConfig
