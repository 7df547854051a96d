"""Oversegmentation: watershed, region growing, boundary refinement and upsampling."""
