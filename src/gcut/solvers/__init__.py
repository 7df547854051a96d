"""Weighted graphs, their eigenvectors, and linear systems in their Laplacians."""
