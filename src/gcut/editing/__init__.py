"""Correcting a result: merging, splitting and markers."""
