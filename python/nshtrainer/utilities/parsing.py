"""The container of saved hyperparameters."""

from typing import Any


class AttributeDict(dict[str, Any]):
    """A dict whose keys are also its attributes."""

    def __getattr__(self, key: str) -> Any:
        if key not in self:
            raise AttributeError(f"there is no hyperparameter {key!r}")
        return self[key]

    def __setattr__(self, key: str, value: Any) -> None:
        self[key] = value
