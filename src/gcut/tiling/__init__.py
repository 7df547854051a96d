"""The default method on images that do not fit in memory. Needs the dask extra.

Tiles give components, and their graphs are joined. The regions are chosen once, for the whole.
"""
