"""What a user would write with scikit-image to take a plate to one table.

python -m benchmarks.plate_script FOLDER TABLE N_PROCESSES
"""

import sys
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile
from skimage.measure import regionprops_table

from benchmarks.peers import otsu_watershed

# Those of gcut's table that regionprops has
PROPERTIES = (
    *("label", "area", "centroid", "bbox", "perimeter_crofton"),
    *("axis_major_length", "axis_minor_length", "eccentricity"),
    *("intensity_mean", "intensity_std", "intensity_min", "intensity_max"),
)


def measure(path: Path) -> pd.DataFrame:
    channels = tifffile.imread(path)
    labels = otsu_watershed(channels[0])
    table = regionprops_table(labels, np.moveaxis(channels, 0, -1), PROPERTIES)
    return pd.DataFrame(table).assign(file=path.name)


if __name__ == "__main__":
    with Pool(int(sys.argv[3])) as pool:
        tables = pool.map(measure, sorted(Path(sys.argv[1]).iterdir()), chunksize=1)
    pd.concat(tables).to_csv(sys.argv[2], index=False)
