"""A result as one HTML page that works offline."""
