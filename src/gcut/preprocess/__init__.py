"""Normalising, colour spaces, PCA, filters and the image pyramid."""
