"""Regions for ImageJ's ROI Manager."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from roifile import ROI_TYPE, ImagejRoi

from gcut.io.encoders.archives import write_zip
from gcut.io.listing import Listing
from gcut.measure.polygons import region_polygons
from gcut.types.arrays import Array

_MOVE, _LINE, _CLOSE = 0, 1, 4  # The steps of a path in Java


def write_rois(listing: Listing, path: Path) -> None:
    """A ROI for each region in pixels, named by its label."""
    result = listing.loaded
    labels, corners, limits, polygons = region_polygons(result.labels, listing.simplify)
    rings = [corners[start : stop - 1] for start, stop in pairwise(limits)]
    names = [f"{label:0{len(str(result.n_regions))}}" for label in labels]
    kind = ROI_TYPE.POLYGON if listing.simplify else ROI_TYPE.TRACED
    spans = zip(names, pairwise(polygons), strict=True)
    rois = (_roi(rings[start:stop], name, kind) for name, (start, stop) in spans)
    write_zip(path, ((f"{roi.name}.roi", roi.tobytes()) for roi in rois))


def _roi(rings: list[Array], name: str, kind: ROI_TYPE) -> ImagejRoi:
    """A polygon or, if it has holes, a composite ROI."""
    (left, top), (right, bottom) = rings[0].min(axis=0).tolist(), rings[0].max(axis=0).tolist()
    roi = ImagejRoi(roitype=kind, name=name, left=left, top=top, right=right, bottom=bottom)
    if len(rings) == 1:
        roi.integer_coordinates, roi.n_coordinates = rings[0] - (left, top), len(rings[0])
        return roi
    steps = (np.column_stack([[_MOVE] + [_LINE] * (len(ring) - 1), ring]) for ring in rings)
    path = np.concatenate([np.append(each, _CLOSE) for each in steps], dtype=np.float32)
    roi.roitype, roi.multi_coordinates, roi.shape_roi_size = ROI_TYPE.RECT, path, len(path)
    return roi
