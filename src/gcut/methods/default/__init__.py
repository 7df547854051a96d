"""The default method, `gcut`, and `gcut-deep`."""
