"""Uploading runs to the Hugging Face Hub."""

from nshtrainer.hub.callback import (
    HFHubCallback,
    HuggingFaceHubAutoCreateConfig,
    HuggingFaceHubConfig,
)

__all__ = ["HFHubCallback", "HuggingFaceHubAutoCreateConfig", "HuggingFaceHubConfig"]
