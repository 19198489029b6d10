"""The config layer: pydantic models, some of which take their fields from C++ tables."""

from nshtrainer._config import fields
from nshtrainer._config.base import Config
from nshtrainer._config.command_line import parse_command_line
from nshtrainer._config.errors import ConfigError
from nshtrainer._config.json_schema import json_schema
from nshtrainer._config.missing import MISSING, AllowMissing
from nshtrainer._config.native_tree import to_tree
from nshtrainer._config.public_tree import from_public_tree, to_public_tree
from nshtrainer._config.registry import Registry

__all__ = [
    "MISSING",
    "AllowMissing",
    "Config",
    "ConfigError",
    "Registry",
    "fields",
    "from_public_tree",
    "json_schema",
    "parse_command_line",
    "to_public_tree",
    "to_tree",
]
