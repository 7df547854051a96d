"""The methods that start from markers."""
