"""The photo model and that of gcut-deep, which learn from several people for each photo."""
