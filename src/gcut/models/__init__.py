"""Models that predict a boundary map and an embedding from an image."""
