"""A batch from start to end. Its images share one process, since kernels release the GIL."""

import errno
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, nullcontext
from contextvars import copy_context
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gcut import __version__
from gcut.batch.causes import describe
from gcut.batch.inputs import Input, find_inputs
from gcut.batch.memory import PixelBudget
from gcut.batch.names import choose_bases
from gcut.batch.recipes import Recipe
from gcut.batch.records import Source, digest, input_digest, output_path, place_of
from gcut.batch.saving import Target
from gcut.batch.staging import Staging
from gcut.io.folders import is_zarr
from gcut.types.errors import InputError, OutputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


class State(Enum):
    WRITTEN = auto()
    ALREADY_DONE = auto()
    FAILED = auto()
    NO_IMAGE = auto()
    NOT_TRIED = auto()


class Ending(NamedTuple):
    """What became of one input. `edited` lists outputs that were left as the user changed them."""

    path: Path
    state: State
    n_regions: int = 0
    files: Sequence[Path] = ()
    edited: Sequence[Path] = ()
    problem: str = ""


class Batch:
    """The work on some files, folders and patterns. Run it once, and close it."""

    def __init__(
        self,
        places: Sequence[Path],
        out: Path,
        recipe: Recipe,
        kinds: Collection[str],
        workers: int,
        overwrite: bool = False,
    ) -> None:
        if out.exists() and not out.is_dir():
            raise OutputError(f"{out} is a file, but the outputs need a folder")
        self.found = find_inputs(places, out, recipe.is_wanted, recipe.noun)
        recipe.group(self.found)
        self._bases = choose_bases(self.found.inputs, out, recipe)
        self._recipe, self._kinds = recipe, kinds
        self._workers, self._overwrite = workers, overwrite
        self._request = digest([__version__, recipe.options()])
        self._staging, self._budget = Staging(out), PixelBudget()
        self._is_disk_full = False

    def run(self) -> Iterator[Ending]:
        """Yield each input's ending as it comes. Only a full disk stops the others."""
        pool = ThreadPoolExecutor(self._workers, thread_name_prefix="gcut-batch")
        try:
            futures = [
                pool.submit(copy_context().run, partial(self._attempt, item, base))
                for item, base in zip(self.found.inputs, self._bases, strict=True)
            ]
            yield from (future.result() for future in as_completed(futures))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def close(self) -> None:
        """Remove unfinished files. It may be called at any time, from any thread."""
        self._staging.close()

    def _attempt(self, item: Input, base: Path) -> Ending:
        if self._is_disk_full:
            return Ending(item.path, State.NOT_TRIED)
        try:
            return self._process(item, base)
        except Exception as error:
            if item.is_no_image(error):
                return Ending(item.path, State.NO_IMAGE)
            if any(getattr(e, "errno", None) in _NO_ROOM for e in (error, error.__cause__)):
                self._is_disk_full = True
            return Ending(item.path, State.FAILED, problem=describe(error, item.path))

    def _process(self, item: Input, base: Path) -> Ending:
        path = item.path
        if path.is_dir() and not is_zarr(path):
            raise InputError("this folder has no Zarr metadata")
        if not (path.is_file() or path.is_dir()):
            raise InputError("a broken link" if path.is_symlink() else "not a file")
        source = Source(path.name, place_of(path, base.parent), input_digest(*item.files))
        target = Target.inspect(base, source, self._request)
        kinds = target.kinds_due(self._kinds, self._overwrite)
        edited = [output_path(base, kind) for kind in target.edited if kind not in kinds]
        if target.record and target.is_current and not kinds and not self._overwrite:
            return Ending(path, State.ALREADY_DONE, target.record.n_regions, edited=edited)
        with self._budget.admit(lambda: self._recipe.start(*item.files)) as (started, share):
            target.check(started.image, kinds, self._overwrite)
            # An image gets the threads that few images, or large ones, leave idle.
            threads = max(round(self._workers * max(share, 1 / len(self._bases))), 1)
            with _dask_threads(threads) if started.image.is_lazy else nullcontext():
                result = started.finish(threads)
                files = target.save(result, kinds, self._staging, self._overwrite)
        return Ending(path, State.WRITTEN, result.n_regions, files, edited)


def _dask_threads(count: int) -> AbstractContextManager[object]:
    """The setting is process-wide, but a lazy image is never at work beside another."""
    import dask

    return dask.config.set(num_workers=count)
