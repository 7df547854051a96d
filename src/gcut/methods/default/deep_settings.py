"""The settings of the genetic cut with a vision model."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from gcut.types.errors import GcutError
from gcut.types.extras import require_extra
from gcut.types.method import Job, Method, Outcome, setting


@dataclass(frozen=True, kw_only=True)
class GcutDeep(Method):
    """The default method with DINOv2 as one more cue. Needs the deep extra."""

    name = "gcut-deep"
    needs_extra = True
    markers = "optional"

    model: str = setting(
        "facebook/dinov2-small",
        "The model's name on the hub, or a folder that holds it.",
    )
    device: Literal["auto", "cpu", "cuda", "mps"] = setting(
        "auto", "Where the model runs. By default CUDA or MPS if present, or else the CPU."
    )

    def run(self, job: Job) -> Outcome:
        require_extra("deep", self.name, GcutError)
        from gcut.methods.default import backend, cut, steps

        return steps.run(job, partial(backend.deep_backend, self.model, self.device), cut.Cut())
