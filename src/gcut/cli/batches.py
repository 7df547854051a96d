"""A batch as the user sees it: progress, each problem as it comes, and a summary."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from gcut.batch.endings import Ending, State
from gcut.batch.recipes import Recipe
from gcut.batch.run import Batch
from gcut.cli.interrupts import finally_calling
from gcut.cli.progress import showing_progress
from gcut.cli.terminal import complain, counted, note, note_left_out, say
from gcut.runtime.threads import available_cores

_WORDS = {
    State.WRITTEN: "written",
    State.ALREADY_DONE: "already done",
    State.FAILED: "failed",
    State.NOT_TRIED: "not tried, as the disk is full",
}


def run_batch(
    places: Sequence[Path],
    out: Path,
    recipe: Recipe,
    kinds: Collection[str],
    workers: int | None = None,
    overwrite: bool = False,
) -> int:
    """Run a batch, and return the exit status."""
    batch = Batch(places, out, recipe, kinds, workers or available_cores(), overwrite)
    found, endings = batch.found, []
    noun = recipe.measuring.noun
    for problem in found.problems:
        complain(problem)
    with finally_calling(batch.close), showing_progress(len(found.inputs)) as advance:
        for ending in batch.run():
            if ending.problem:
                complain(ending.problem)
            for path in ending.edited:
                note(f"Kept {path}, which has been edited.")
            if len(found.inputs) > 1 and ending.state is State.WRITTEN and any(ending.choice):
                say(_outcome(ending, noun))
            endings.append(ending)
            advance()
        combined = list(batch.combine())
    problems = [problem for problem in combined if isinstance(problem, str)]
    for problem in problems:
        complain(problem)

    left_out = found.left_out + [e.path for e in endings if e.state is State.NO_IMAGE]
    endings = [ending for ending in endings if ending.state is not State.NO_IMAGE]
    if endings:
        note_left_out(left_out)
    if len(endings) == 1:
        _tell_of_one(endings[0], out, noun)
    elif endings:
        counts = Counter(ending.state for ending in endings)
        parts = [f"{counts[state]:,} {words}" for state, words in _WORDS.items() if counts[state]]
        say(f"{len(endings):,} {recipe.noun}: {', '.join(parts)}. The outputs are in {out}")
    elif not found.problems:
        complain(f"no {recipe.noun} were found")
    for written in combined:
        if isinstance(written, Path):
            say(f"  {written}")
    return int(
        not endings or bool(found.problems + problems) or any(ending.problem for ending in endings)
    )


def _outcome(ending: Ending, noun: str) -> str:
    return ending.choice.after(f"{ending.path}: {counted(ending.n_regions, noun)}")


def _tell_of_one(ending: Ending, out: Path, noun: str) -> None:
    if ending.state is not State.FAILED:
        earlier = f", already done in {out}" if ending.state is State.ALREADY_DONE else ""
        say(_outcome(ending, noun) + earlier)
        for path in ending.files:
            say(f"  {path}")
