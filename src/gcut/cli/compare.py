"""`gcut compare`."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from gcut.batch.causes import describe
from gcut.cli import options
from gcut.cli.interrupts import finally_calling
from gcut.cli.options import ModelName, Natural, ObjectSize, Out, Positive, ReadingOptions, Workers
from gcut.cli.progress import showing_progress
from gcut.cli.terminal import Row, complain, note_left_out, print_scores, say
from gcut.types.errors import OptionError

if TYPE_CHECKING:
    from gcut.evaluation.comparison import Trial


def compare(
    images: list[Path],
    /,
    *,
    out: Out = Path("gcut-compare"),
    methods: str | None = None,
    model: ModelName = None,
    object_size: ObjectSize = None,
    truth: Path | None = None,
    regions: Positive | None = None,
    seed: Natural = 0,
    workers: Workers = None,
    reading: ReadingOptions = options.WHOLE_FILE,
) -> int:
    """Run several methods, and draw their results side by side.

    Parameters
    ----------
    images
        Image files, folders and patterns.
    methods
        Names, separated by commas. By default all that can do the image as it is.
    truth
        A label image or a BSDS500 .mat file, or a folder in which each is found by its name.
    regions
        One number of regions for all, which SM needs to be comparable.
    seed
        Seeds the searches.
    """
    from gcut.batch.groups import group_inputs
    from gcut.batch.inputs import Input, find_inputs
    from gcut.batch.recipes import SHEET_SUFFIX, is_image
    from gcut.batch.staging import Staging
    from gcut.evaluation import comparison
    from gcut.evaluation.label_files import find_truths
    from gcut.evaluation.sheet import draw_sheet
    from gcut.io.encoders.pictures import png_bytes
    from gcut.methods import METHODS, find_method
    from gcut.types.atomic import check_writable

    default = options.configured("gcut", model=model, object_size=object_size)
    named = [find_method(name) for name in options.split(methods)] if methods else []
    unaided = [m for m in METHODS.values() if not m.needs_extra and m.markers != "needed"]
    if named and (model or object_size) and default.name not in (m.name for m in named):
        raise OptionError("--model and --object-size are for the method gcut: add it to --methods")
    found, staging = find_inputs(images, out, is_image, "images"), Staging(out)
    group_inputs(found, reading.group)

    def make_sheet(item: Input, folder: Path) -> None:
        check_writable(folder)
        path, image = item.alias or item.path, reading.read(*item.files, lazy=False)
        truths = find_truths(path, truth) if truth else None
        chosen = named or [m() for m in unaided if m.takes_volumes or not image.is_volume]
        chosen = [default if method.name == default.name else method for method in chosen]
        run = {"n_regions": regions, "rng": seed, "workers": workers}
        with showing_progress():
            trials = list(comparison.compare(image, chosen, truths, **run))
        with staging.drafting() as drafts:
            (draft := drafts / "sheet").write_bytes(png_bytes(draw_sheet(image, trials, truths)))
            folder.mkdir(parents=True, exist_ok=True)
            say(f"{path}: {draft.replace(_free_path(folder, path.stem, SHEET_SUFFIX))}")
        print_scores([_row(t) for t in trials if isinstance(t, comparison.Trial)])
        for refusal in trials:
            if isinstance(refusal, comparison.Refusal):
                say(f"{refusal.method}: {refusal.reason}")

    for problem in found.problems:
        complain(problem)
    status, left_out, n_drawn = int(bool(found.problems)), found.left_out, 0
    with finally_calling(staging.close):
        for item in found.inputs:
            try:
                make_sheet(item, out / item.subfolder)
                n_drawn += 1
            except Exception as error:
                if item.is_no_image(error):
                    left_out.append(item.path)
                else:
                    complain(describe(error, item.path))
                    status = 1
    note_left_out(left_out)
    return status or int(not n_drawn)


def _free_path(folder: Path, stem: str, suffix: str) -> Path:
    """A sheet has no record to tell whether it was edited, so none is ever replaced."""
    paths = (folder / f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
    return next(path for path in paths if not path.exists())


def _row(trial: "Trial") -> Row:
    scores = trial.regions._asdict() if trial.regions else {}
    figures = {"n_regions": trial.result.n_regions, "sm": trial.sm, "seconds": trial.seconds}
    return {"name": trial.method, "boundary_f": trial.boundary_f, **figures, **scores}
