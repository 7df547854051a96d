"""Label images, their region adjacency graphs, and the data structures that kernels share."""
