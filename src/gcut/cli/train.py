"""`gcut train`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from gcut.cli import options
from gcut.cli.interrupts import finally_calling
from gcut.cli.options import Natural, Positive, ReadingOptions
from gcut.cli.progress import showing_progress
from gcut.cli.terminal import say
from gcut.types.errors import OptionError, OutputError


def train(
    images: Path,
    labels: Path,
    /,
    *,
    out: Annotated[Path, Parameter(alias="-o")] = Path("taught.gcut-model"),
    overwrite: bool = False,
    start: str = "auto",
    unlabelled: int = -1,
    steps: Positive | None = None,
    device: Literal["auto", "cpu"] = "auto",
    seed: Natural = 0,
    reading: ReadingOptions = options.WHOLE_FILE,
) -> None:
    """Teach a model your own objects or regions, for `gcut segment --model`.

    Parameters
    ----------
    images
        An image, or a folder of them.
    labels
        A label image, binary mask, GeoJSON file or saved result. Or a folder, which may be the
        same, in which those of a.tif are named a, a_masks or a.labels.
    out
        The model's file.
    overwrite
        Replace that file if it exists.
    start
        The model to begin with: objects, overhead or a file. By default the one that fits best.
    unlabelled
        The value that means "not labelled". 0 is otherwise background.
    steps
        Of gradient descent. The default takes under a minute on two cores.
    device
        By default a GPU is used if PyTorch finds one.
    seed
        Seeds the crops, and which labels are left out for the score.
    """
    import gcut
    from gcut.batch.staging import Staging
    from gcut.io.naming import BandPattern
    from gcut.training.pairing import paired
    from gcut.types.atomic import check_writable, writing

    if out.is_dir():
        raise OptionError(f"{out} is a folder: give -o a file, such as mine.gcut-model")
    if out.exists() and not overwrite:
        raise OutputError(f"{out} exists: choose another name, or add --overwrite")
    check_writable(out.parent)
    pairs = paired(images, labels, BandPattern(reading.group) if reading.group else None)
    with showing_progress():
        model = gcut.train(
            [reading.read(*files, lazy=False) for files, _ in pairs],
            [truth for _, truth in pairs],
            start=start,
            name=out.stem,
            unlabelled=unlabelled,
            steps=steps,
            device=device,
            rng=seed,
        )
    staging = Staging(out.parent)
    with finally_calling(staging.close), writing(out), staging.drafting() as drafts:
        model.save(drafts / out.name)
        (drafts / out.name).replace(out)
    say(str(model.report))
    say(f"Saved {out}.")
