"""Agglomerative clustering of a region adjacency graph, and the dendrogram that it gives."""
