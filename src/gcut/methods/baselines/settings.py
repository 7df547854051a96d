"""The settings of the classic methods that the cuts are compared with."""

from dataclasses import dataclass

from gcut.types.method import Job, Method, Outcome, setting

ABOUT_LEAST_AREA = "Smaller pieces, and slivers, join the most alike neighbour. 0 keeps all."
_ABOUT_CLASSES = "The number of classes. By default the image sets it."


@dataclass(frozen=True, kw_only=True)
class Threshold(Method):
    """Otsu's thresholds on brightness."""

    name = "threshold"
    takes_volumes = True

    n_classes: int | None = setting(None, _ABOUT_CLASSES, low=1, high=8)
    least_area: int = setting(50, ABOUT_LEAST_AREA, low=0)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.baselines.steps import threshold

        return threshold(job, self.n_classes, self.least_area)


@dataclass(frozen=True, kw_only=True)
class KMeans(Method):
    """k-means on colour."""

    name = "kmeans"
    takes_volumes = True

    n_classes: int | None = setting(None, _ABOUT_CLASSES, low=1, high=256)
    least_area: int = setting(50, ABOUT_LEAST_AREA, low=0)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.baselines.steps import kmeans

        return kmeans(job, self.n_classes, self.least_area)


@dataclass(frozen=True, kw_only=True)
class MeanShift(Method):
    """Comaniciu and Meer's mean shift in place and colour."""

    name = "mean-shift"
    takes_volumes = True

    space_radius: float = setting(8.0, "The bandwidth in pixels.", low=1, high=64)
    colour_radius: float | None = setting(
        None, "The bandwidth in L*a*b*. By default 6, or more in a noisy image.", low=0.01, high=1e3
    )
    least_area: int = setting(200, ABOUT_LEAST_AREA, low=0)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.baselines.steps import mean_shift

        return mean_shift(job, self.space_radius, self.colour_radius, self.least_area)


@dataclass(frozen=True, kw_only=True)
class Felzenszwalb(Method):
    """Felzenszwalb and Huttenlocher's graph segmentation."""

    name = "felzenszwalb"

    scale: float = setting(500.0, "k. Larger gives fewer regions.", low=0)
    sigma: float = setting(0.5, "The width of the smoothing, in pixels.", low=0, high=100)
    least_area: int = setting(200, ABOUT_LEAST_AREA, low=0)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.baselines.steps import felzenszwalb

        return felzenszwalb(job, self.scale, self.sigma, self.least_area)
