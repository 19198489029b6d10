"""Configs for values that several components share."""

from nshtrainer.util.config.dtype import DTypeConfig

__all__ = ["DTypeConfig"]
