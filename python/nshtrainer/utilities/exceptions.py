"""The error for misuse."""

from nshtrainer import _native

MisconfigurationException: type[ValueError] = _native.MisconfigurationException
"""Something that cannot work was asked for. It is both a `ValueError` and a `RuntimeError`."""
