"""Time series: segment each frame, settle it against its neighbours, and link the frames."""
