"""What became of each input of a batch."""

from collections.abc import Collection, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from gcut.report.preview import Preview
from gcut.types.model_choice import ModelChoice


class State(Enum):
    WRITTEN = auto()
    ALREADY_DONE = auto()
    FAILED = auto()
    NO_IMAGE = auto()
    NOT_TRIED = auto()


class Ending(NamedTuple):
    """What became of one input.

    Attributes
    ----------
    name : str
        What tells it from the batch's other inputs.
    base : Path
        The path of its outputs, less their suffixes.
    kinds : collection of str
        The kinds of output that it now has.
    files, edited : sequence of Path
        The outputs that were written, and those that were left as the user changed them.
    """

    path: Path
    name: str
    base: Path
    state: State = State.NOT_TRIED
    n_regions: int = 0
    choice: ModelChoice = ModelChoice()
    kinds: Collection[str] = ()
    files: Sequence[Path] = ()
    edited: Sequence[Path] = ()
    problem: str = ""
    preview: Preview | None = None
