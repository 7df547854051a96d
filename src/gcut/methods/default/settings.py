"""The settings of the default method."""

from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from numpy.typing import ArrayLike

from gcut.types.errors import OptionError
from gcut.types.method import Job, Method, Outcome, setting
from gcut.types.model import Model
from gcut.types.units import Length


@dataclass(frozen=True, kw_only=True)
class Gcut(Method):
    """The genetic cut on a learned model that it chooses for each image.

    `features` is a map of your own, (rows, columns, n) at any resolution, as one more cue.
    """

    name = "gcut"
    markers = "optional"
    takes_volumes = True

    model: str | Model = setting(  # noqa: RUF009  It gives a field.
        "auto", "auto, photo, objects, overhead, or the file of a model that gcut train made."
    )
    object_size: float | str | None = setting(
        None,
        "The usual width of a region: pixels, or a length such as 8um. By default it is found.",
    )
    cues: Literal["learned", "plain"] = setting(
        "learned", "A fitted model, or cues with no fitted weights."
    )
    search: Literal["genetic", "tree"] = setting(
        "genetic", "Evolve partitions, or try only the cuts of the dendrogram."
    )
    alpha: float | None = setting(
        None, "Larger gives fewer regions. By default the stable range sets it.", low=1e-3, high=1e3
    )
    device: Literal["auto", "cpu", "cuda", "directml", "coreml"] = setting(
        "auto", "Where the network runs. By default on CUDA or DirectML if ONNX Runtime has it."
    )
    features: ArrayLike | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.object_size is not None:
            Length.of("object_size", self.object_size)
        super().__post_init__()
        if self.cues == "plain" and self.model != "auto":
            raise OptionError("cues=plain uses no model: leave out one of the two settings")

    def run(self, job: Job) -> Outcome:
        from gcut.methods.default import backend, cut, steps
        from gcut.preprocess.feature_maps import checked_features

        features, size = None, None
        if self.features is not None:
            if job.image.is_volume:
                raise OptionError("gcut takes features for a picture, but not for a volume")
            features = checked_features(self.features, job.image.valid)[0]
        if self.object_size is not None:
            size = Length.of("object_size", self.object_size).in_pixels(job.image)
        choose = (
            partial(backend.plain_backend, size)
            if self.cues == "plain"
            else partial(
                backend.learned_backend, self.model, size, self.device, features is not None
            )
        )
        return steps.run(job, choose, cut.Cut(self.search == "genetic", self.alpha), features)
