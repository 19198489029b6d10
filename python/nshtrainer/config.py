"""What a user's own configs are written with: `import nshtrainer.config as C`.

It also has pydantic's names, such as `Field` and `field_validator`, but not `BaseModel`.
"""

from typing import TYPE_CHECKING, Any

import pydantic

from nshtrainer._config import MISSING as MISSING
from nshtrainer._config import AllowMissing as AllowMissing
from nshtrainer._config import Config as Config
from nshtrainer._config import ConfigError as ConfigError
from nshtrainer._config import Registry as Registry
from nshtrainer._config import json_schema as json_schema
from nshtrainer._config import parse_command_line as parse_command_line

if TYPE_CHECKING:
    from pydantic import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if name in pydantic.__all__ and name not in ("BaseModel", "create_model"):
            return getattr(pydantic, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
