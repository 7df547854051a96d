"""Scores of a segmentation: those of the BSDS500 benchmark, instance F1 and Yang's SM.

`labels` is a result or an array of whole numbers, and `truth` one such array or a list of them,
one for each person. Every number is a region, and so is 0 except to `instance_f1`. Pixels are left
out where a result's image is masked, and where `mask` is false.
"""

from gcut.metrics.boundaries import BoundaryScores, boundary_f, boundary_map, boundary_scores
from gcut.metrics.instances import instance_f1
from gcut.metrics.regions import RegionScores, covering, pri, region_scores, vi
from gcut.metrics.spread import sm

__all__ = [
    "BoundaryScores",
    "RegionScores",
    "boundary_f",
    "boundary_map",
    "boundary_scores",
    "covering",
    "instance_f1",
    "pri",
    "region_scores",
    "sm",
    "vi",
]
