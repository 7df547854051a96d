"""Selecting one thing from clicks, strokes or a box."""
