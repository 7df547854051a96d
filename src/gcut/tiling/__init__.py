"""Running a stage of a method over tiles with a halo. An image in memory is one tile."""
