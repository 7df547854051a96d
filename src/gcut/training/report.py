"""What `gcut.train` gives: a model, and how well it did."""

from dataclasses import dataclass, field, fields
from typing import NamedTuple, Self

from gcut.types.model import Model


class Report(NamedTuple):
    """The F1 score of objects, at an IoU of 0.5, on labels that were left out of the fitting.

    Attributes
    ----------
    start : str
        The name of the model that it began with.
    before, after : float
        That model's score, and the taught one's.
    n_left_out, n_objects : int
        The objects that were scored, and all that were labelled.
    """

    start: str
    before: float
    after: float
    n_left_out: int
    n_objects: int

    @property
    def is_kept(self) -> bool:
        """Whether the taught model is the one given. If not, that is the one it began with."""
        return self.after >= self.before

    def __str__(self) -> str:
        scores = (
            f"On {self.n_left_out:,} of the {self.n_objects:,} objects, left out of the fitting, "
            f"F1 went from {self.before:.2f} with the model {self.start!r} to {self.after:.2f}."
        )
        return scores if self.is_kept else f"{scores} That is worse, so {self.start!r} is kept."


@dataclass(frozen=True, eq=False, repr=False)
class TaughtModel(Model):
    """A `Model` with its `report`, which its file holds in words, in `fitted_on`."""

    report: Report = field(kw_only=True)

    @classmethod
    def of(cls, model: Model, report: Report) -> Self:
        parts = {each.name: getattr(model, each.name) for each in fields(Model) if each.init}
        return cls(**parts, report=report)
