"""Presents Python objects to the engine's interfaces."""
