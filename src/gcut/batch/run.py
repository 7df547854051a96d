"""A batch from start to end. Its images share one process, since kernels release the GIL."""

import errno
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, nullcontext, suppress
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gcut import __version__
from gcut.batch.causes import describe
from gcut.batch.combined import combine
from gcut.batch.endings import Ending, State
from gcut.batch.index import KeptPreview, write_index
from gcut.batch.inputs import Input, find_inputs
from gcut.batch.memory import PixelBudget
from gcut.batch.names import choose_bases, distinct_names
from gcut.batch.recipes import Recipe
from gcut.batch.records import Source, digest, input_digest, output_path, place_of
from gcut.batch.saving import Target
from gcut.batch.staging import Staging
from gcut.io.folders import is_zarr
from gcut.report.command import Command, pick_after, pick_from_saved
from gcut.report.preview import Preview, preview
from gcut.types.errors import GcutError, InputError, OutputError
from gcut.types.model_choice import ModelChoice

if TYPE_CHECKING:
    from gcut.segmentation import Segmentation

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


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
        inputs, paths = self.found.inputs, [item.path for item in self.found.inputs]
        bases = choose_bases(inputs, out, recipe)
        self._endings = list(map(Ending, paths, distinct_names(inputs), bases))
        named = {path.name for item in inputs[:1] for path in (*item.files, item.alias) if path}
        self._is_one_image = all(place.name in named for place in places) and len(inputs) == 1
        self._recipe, self._kinds, self._out = recipe, kinds, out
        self._workers, self._overwrite = workers, overwrite
        self._request = digest([__version__, recipe.options()])
        self._staging, self._budget = Staging(out), PixelBudget()
        self._is_disk_full = False

    def run(self) -> Iterator[Ending]:
        """Yield each input's ending as it comes. Only a full disk stops the others."""
        pool = ThreadPoolExecutor(self._workers, thread_name_prefix="gcut-batch")
        try:
            futures = [
                pool.submit(copy_context().run, partial(self._attempt, item, ending))
                for item, ending in zip(self.found.inputs, self._endings, strict=True)
            ]
            yield from (future.result() for future in as_completed(futures))
            self._endings = [future.result() for future in futures]
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def combine(self) -> Iterator[Path | str]:
        """After `run`, write the files of the whole batch. Yield their paths, and any problems."""
        endings = [ending for ending in self._endings if ending.state is not State.NO_IMAGE]
        for item in self.found.incomplete:
            ending = Ending(item.path, distinct_names([item])[0], self._out, State.FAILED)
            endings.append(ending._replace(problem="one of its bands has no file"))
        are_counted = "table" in self._kinds or self._recipe.measuring.keeps_objects
        asked = [*self._kinds, *["record"] * are_counted]
        if endings and not self._is_one_image:
            yield from combine(endings, self._out, asked, self._staging, self._overwrite)
            if not self._is_disk_full:
                yield self._index(endings)

    def close(self) -> None:
        """Remove unfinished files. It may be called at any time, from any thread."""
        self._staging.close()

    def _index(self, endings: Sequence[Ending]) -> Path | str:
        noun, others = self._recipe.measuring.noun, self._recipe.other_files
        try:
            return write_index(endings, self._out, noun, others, self._staging)
        except (OSError, OutputError) as error:  # The summary of the images must still be told.
            return describe(error)

    def _attempt(self, item: Input, ending: Ending) -> Ending:
        if self._is_disk_full:
            return ending
        try:
            return self._process(item, ending)
        except Exception as error:
            if item.is_no_image(error):
                return ending._replace(state=State.NO_IMAGE)
            if any(getattr(e, "errno", None) in _NO_ROOM for e in (error, error.__cause__)):
                self._is_disk_full = True
            return ending._replace(state=State.FAILED, problem=describe(error, item.path))

    def _process(self, item: Input, ending: Ending) -> Ending:
        path, base = ending.path, ending.base
        if path.is_dir() and not is_zarr(path):
            raise InputError("this folder has no Zarr metadata")
        if not (path.is_file() or path.is_dir()):
            raise InputError("a broken link" if path.is_symlink() else "not a file")
        source = Source(path.name, place_of(path, base.parent), input_digest(*item.files))
        request = self._request
        if own := self._recipe.own_files(path):
            request = digest([request, input_digest(*own)])
        target = Target.inspect(base, source, request)
        kinds = target.kinds_due(self._kinds, self._overwrite)
        edited = [output_path(base, kind) for kind in target.edited if kind not in kinds]
        ending = ending._replace(kinds={*target.current, *kinds, "record"}, edited=edited)
        kept = KeptPreview(self._out, base, digest([source.sha256, request]))
        if (old := target.record) and target.is_current and not kinds and not self._overwrite:
            shown = None if self._is_one_image else kept.read() or self._plain_preview(item, kept)
            ending = ending._replace(n_regions=old.n_regions, choice=old.choice, preview=shown)
            return ending._replace(state=State.ALREADY_DONE)
        with self._budget.admit(lambda: self._recipe.start(*item.files)) as (started, share):
            target.check(started.image, kinds, self._overwrite)
            # An image gets the threads that few images, or large ones, leave idle.
            threads = max(round(self._workers * max(share, 1 / len(self._endings))), 1)
            with _dask_threads(threads) if started.image.is_lazy else nullcontext():
                result = started.finish(threads)
                listing = self._recipe.measuring.listing(result, started.measured, ending.name)
                listing = replace(listing, command=self._command(item, ending, result))
                shown = None if self._is_one_image else preview(result.image, listing.result)
                keep = partial(kept.write, shown) if shown else lambda: None
                files = target.save(listing, kinds, self._staging, self._overwrite, keep)
        count, choice = listing.result.n_regions, ModelChoice.of(result.derived)
        ending = ending._replace(n_regions=count, choice=choice, preview=shown)
        return ending._replace(state=State.WRITTEN, files=files)

    def _plain_preview(self, item: Input, kept: KeptPreview) -> Preview | None:
        """Of an image that was done alone. Outlines are not worth segmenting it again."""
        start = partial(self._recipe.start, *item.files)
        with suppress(GcutError), self._budget.admit(start) as (started, _):
            kept.write(preview(started.image, None))
        return kept.read()

    def _command(self, item: Input, ending: Ending, result: "Segmentation") -> Command:
        if "result" in ending.kinds:
            return pick_from_saved(output_path(ending.base, "result").name)
        verb, options = self._recipe.repeated(result)
        return pick_after(verb, [file.name for file in item.files], options, ending.base.name)


def _dask_threads(count: int) -> AbstractContextManager[object]:
    """The setting is process-wide, but a lazy image is never at work beside another."""
    import dask

    return dask.config.set(num_workers=count)
