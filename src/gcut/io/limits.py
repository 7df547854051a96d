"""What is read, in a module light enough for `gcut --help`."""

MAX_PIXELS = 300_000_000  # Of an image that is held in memory
MAX_LAZY_PIXELS = 10**12
MAX_BANDS = 4096  # That are segmented. Their covariance grows with the square of their number.
BANDS_PER_PIXEL = 8  # A pixel with more bands than this counts as several.

# What a folder is searched for. A file's content decides how it is read, not its name.
PICTURE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".npy", ".png", ".webp"}
    | {".jfif", ".jpe", ".jpeg", ".jpg", ".mpo"}
    | {".pbm", ".pgm", ".pnm", ".ppm"}
    | {".btf", ".geotiff", ".gtif", ".gtiff", ".tf2", ".tf8", ".tif", ".tiff"}
    | {".bif", ".lsm", ".ndpi", ".qptiff", ".scn", ".svs"}
)
_MAP_SUFFIXES = {".bil", ".bip", ".bsq", ".img", ".j2k", ".jp2", ".nc", ".vrt"}
_SCAN_SUFFIXES = {".dcm", ".dicom", ".ima", ".mrc", ".mrcs", ".nii", ".nii.gz", ".nrrd", ".rec"}
IMAGE_SUFFIXES = PICTURE_SUFFIXES | _MAP_SUFFIXES | _SCAN_SUFFIXES | {".czi", ".lif", ".nd2"}
