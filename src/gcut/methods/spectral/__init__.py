"""The normalized cuts and their relatives."""
