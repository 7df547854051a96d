"""Working through an image by strips, which keeps temporaries small and Ctrl-C prompt."""


def row_strips(height: int, row_size: int, *, most: int = 1 << 20) -> list[slice]:
    """Consecutive rows that hold at most `most` values together, but at least one row."""
    step = max(most // row_size, 1)
    return [slice(top, min(top + step, height)) for top in range(0, height, step)]
