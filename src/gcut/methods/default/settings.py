"""The settings of the default method."""

from dataclasses import dataclass, field
from typing import Literal

from numpy.typing import ArrayLike

from gcut.types.errors import OptionError
from gcut.types.method import Job, Method, Outcome, setting


@dataclass(frozen=True, kw_only=True)
class Gcut(Method):
    """The genetic cut on learned cues, for any image.

    `features` is a map of your own, (rows, columns, n) at any resolution, as one more cue.
    """

    name = "gcut"
    markers = "optional"
    takes_volumes = True

    cues: Literal["learned", "plain"] = setting(
        "learned", "Cues fitted on BSDS500 and drawn scenes, or ones with no fitted weights."
    )
    search: Literal["genetic", "tree"] = setting(
        "genetic", "Breed partitions, or try only the cuts of the merge tree."
    )
    alpha: float | None = setting(
        None, "Larger gives fewer regions. By default the stable range sets it.", low=1e-3, high=1e3
    )
    features: ArrayLike | None = field(default=None, repr=False, compare=False)

    def run(self, job: Job) -> Outcome:
        from gcut.methods.default import steps
        from gcut.methods.default.model import named_model
        from gcut.preprocess.feature_maps import checked_features

        if self.features is not None and job.image.is_volume:
            raise OptionError("gcut takes features for a picture, but not for a volume")
        model = named_model(self.cues)
        features = (
            None if self.features is None else checked_features(self.features, job.image.valid)[0]
        )
        return steps.run(job, model, features, self.search == "genetic", self.alpha)
