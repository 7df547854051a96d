"""Fitting models, the shipped ones and users' own. It needs PyTorch."""
