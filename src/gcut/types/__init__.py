"""The types that the layers hand to each other. Nothing here imports Numba."""
