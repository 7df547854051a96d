"""The settings of the methods that grow regions from markers."""

from dataclasses import dataclass

from gcut.types.method import Job, Method, Outcome, setting

_ABOUT_SIGMA = "The width of the smoothing, in pixels."


@dataclass(frozen=True, kw_only=True)
class RegionGrowing(Method):
    """Adams and Bischof's seeded region growing. Needs markers."""

    name = "region-growing"
    takes_volumes = True
    markers = "needed"

    sigma: float = setting(0.0, _ABOUT_SIGMA, low=0, high=100)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.seeded.growing import region_growing

        return region_growing(self, job)


@dataclass(frozen=True, kw_only=True)
class Snake(Method):
    """Chan and Vese's active contours, from scikit-image. Needs markers."""

    name = "snake"
    takes_volumes = True
    markers = "needed"

    sigma: float = setting(1.0, _ABOUT_SIGMA, low=0, high=100)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.seeded.growing import snake

        return snake(self, job)
