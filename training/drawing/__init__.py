"""Drawn scenes with exact labels, of kinds that the open sets lack."""
