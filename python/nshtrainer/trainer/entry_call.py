"""The arguments that every entry point takes."""

import os
from dataclasses import dataclass
from typing import Any

from nshtrainer.utilities.exceptions import MisconfigurationException

CheckpointPath = str | os.PathLike[str] | None


@dataclass(frozen=True)
class EntryCall:
    """A call of `fit`, `validate`, `test` or `predict`."""

    entry: str
    model: Any
    loaders: Any
    datamodule: Any
    ckpt_path: CheckpointPath
    weights_only: bool | None

    def data(self, validation: Any) -> tuple[Any, Any]:
        """The loaders and the data module, which may have been passed in their place."""
        loaders, datamodule = self.loaders, self.datamodule
        if datamodule is None and hasattr(loaders, "train_dataloader"):
            loaders, datamodule = None, loaders
        if datamodule is None:
            return loaders, None
        if loaders is not None or validation is not None:
            raise MisconfigurationException(f"pass {self.entry} loaders or a datamodule, not both")
        if isinstance(datamodule, type):
            raise TypeError(
                f"expected a data module, got the class {datamodule.__name__}; pass an instance"
            )
        if not any(name.endswith("_dataloader") for name in dir(datamodule)):
            raise TypeError(f"expected a data module, got a {type(datamodule).__name__}")
        return None, datamodule
