"""What is read, in a module light enough for `gcut --help`."""

import math

from gcut.types.extras import has_extra

MAX_PIXELS = 300_000_000  # Of an image that is held in memory
MAX_LAZY_PIXELS = 10**12
MAX_BANDS = 4096  # That are segmented. Their covariance grows with the square of their number.
BANDS_PER_PIXEL = 8  # A pixel with more bands than this counts as several.

# The default method's peak at full size, beside the image. A photo needs a fifth of it.
_BYTES_PER_PIXEL, _BYTES_PER_BAND = 80, 5
_FITS_ANYWHERE = 1 << 30

# What a folder is searched for. A file's content decides how it is read, not its name.
PICTURE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".npy", ".png", ".webp"}
    | {".jfif", ".jpe", ".jpeg", ".jpg", ".mpo"}
    | {".pbm", ".pgm", ".pnm", ".ppm"}
    | {".btf", ".geotiff", ".gtif", ".gtiff", ".tf2", ".tf8", ".tif", ".tiff"}
    | {".bif", ".lsm", ".ndpi", ".qptiff", ".scn", ".svs"}
)
VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv"}
    | {".ts", ".webm", ".wmv"}
)
_MAP_SUFFIXES = {".bil", ".bip", ".bsq", ".img", ".j2k", ".jp2", ".nc", ".vrt"}
_SCAN_SUFFIXES = {".dcm", ".dicom", ".ima", ".mrc", ".mrcs", ".nii", ".nii.gz", ".nrrd", ".rec"}
IMAGE_SUFFIXES = PICTURE_SUFFIXES | _MAP_SUFFIXES | _SCAN_SUFFIXES | {".czi", ".lif", ".nd2"}


def needs_tiles(shape: tuple[int, ...], itemsize: int) -> bool:
    """Whether ([depth,] height, width, bands) would fill the memory, and Dask is there to help."""
    *sides, n_bands = shape
    needed = math.prod(sides) * (_BYTES_PER_PIXEL + n_bands * (_BYTES_PER_BAND + itemsize))
    if needed < _FITS_ANYWHERE or not has_extra("dask"):
        return False
    from distributed.system import MEMORY_LIMIT  # It knows of containers' limits too.

    return bool(needed > 0.8 * MEMORY_LIMIT)
