"""Putting a result's files in place without replacing anything that the user made."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gcut.batch.records import Record, Source, output_path, read_record, signed
from gcut.batch.staging import Staging
from gcut.io.encoders.record import record_json
from gcut.io.folders import content_digest, was_written_by_gcut
from gcut.io.listing import Listing
from gcut.io.outputs import OUTPUTS
from gcut.types.atomic import check_writable, writing
from gcut.types.errors import OutputError
from gcut.types.image import Image


@dataclass(frozen=True)
class Target:
    """Where one input's results go, and what lies there from an earlier run.

    Attributes
    ----------
    request : str
        The digest of this run's options.
    intact, edited : mapping
        The recorded digests, by kind, of the earlier files that still match them and that do not.
    """

    base: Path
    source: Source
    request: str
    record: Record | None
    intact: dict[str, str]
    edited: dict[str, str]

    @classmethod
    def inspect(cls, base: Path, source: Source, request: str) -> "Target":
        record = read_record(base)
        intact: dict[str, str] = {}
        edited: dict[str, str] = {}
        for kind, recorded in record.outputs.items() if record else ():
            if found := _digest_if_there(output_path(base, kind)):
                (intact if found == recorded else edited)[kind] = recorded
        return cls(base, source, request, record, intact, edited)

    @property
    def is_current(self) -> bool:
        """Whether the earlier files were made from this very input, with these very options."""
        made_from = self.record and (self.record.source.sha256, self.record.request)
        return made_from == (self.source.sha256, self.request)

    @property
    def current(self) -> dict[str, str]:
        return self.intact | self.edited if self.is_current else {}

    def kinds_due(self, asked: Collection[str], overwrite: bool) -> list[str]:
        """What was asked for and is not there, and what would otherwise stay behind out of date."""
        due = {*asked, *self.intact} - self.current.keys() | set(asked if overwrite else ())
        return [kind for kind in OUTPUTS if kind in due and kind != "record"]

    def check(self, image: Image, kinds: Collection[str], overwrite: bool) -> None:
        """Refuse now what would otherwise be refused once the work is done."""
        check_writable(self.base.parent)
        for kind in (*kinds, "record"):
            OUTPUTS[kind].check(image)
            # A short run may go ahead, since it could give the very file that is in the way.
            if image.is_lazy or OUTPUTS[kind].is_folder:
                self._is_replaced(kind, None, overwrite)

    def save(
        self,
        listing: Listing,
        kinds: Collection[str],
        staging: Staging,
        overwrite: bool,
        first: Callable[[], object],
    ) -> list[Path]:
        """Write all of the files and their record, or none. `first` runs just before they move."""
        with staging.drafting() as folder:
            drafts = {kind: folder / kind for kind in (*kinds, "record")}
            for output in (OUTPUTS[kind] for kind in kinds):
                with writing(output_path(self.base, output.name)):
                    output.write(listing, drafts[output.name])
            digests = {kind: content_digest(drafts[kind]) for kind in kinds}
            record = signed(record_json(listing), self.source, self.request, self.current | digests)
            with writing(output_path(self.base, "record")):
                drafts["record"].write_bytes(record)
            digests["record"] = content_digest(drafts["record"])
            replaced = [k for k in drafts if self._is_replaced(k, digests[k], overwrite)]
            with staging.turn():
                first()
                self._move(drafts, replaced)
        return [output_path(self.base, kind) for kind in drafts]

    def _is_replaced(self, kind: str, new_digest: str | None, overwrite: bool) -> bool:
        """Whether other content lies at an output's path. Refuse, if that is the user's."""
        path = output_path(self.base, kind)
        is_recorded = kind in self.intact | self.edited
        if path.is_dir() and not (is_recorded and was_written_by_gcut(path)):
            if was_written_by_gcut(path) and content_digest(path) == new_digest:
                return False  # Another run has just done the same work.
            raise OutputError(f"{path} is a folder that gcut has not recorded: move it")
        found = _digest_if_there(path)
        if found in (None, new_digest):
            return False
        if kind == "record":
            record = read_record(self.base)
            was_written, is_ours = bool(record), record and record.is_intact
            if record and self.record is None and record.source != self.source:
                raise OutputError(f"another run has just written {path}; run again")
        else:
            was_written, is_ours = is_recorded, found == self.intact.get(kind)
        if not (is_ours or overwrite):
            state = "has been edited" if was_written else "is not a file that gcut has recorded"
            raise OutputError(f"{path} {state}: move it, or pass --overwrite to replace it")
        return True

    def _move(self, drafts: Mapping[str, Path], replaced: Collection[str]) -> None:
        """In this order, wherever a kill strikes, each file left is one that the record lists."""
        self.base.parent.mkdir(parents=True, exist_ok=True)
        for kind, draft in drafts.items():
            if (path := output_path(self.base, kind)).is_dir():
                path.rename(draft.with_suffix(".old"))  # It goes with the drafts.
            elif kind in replaced and kind != "record":
                path.unlink(missing_ok=True)
        for kind in sorted(drafts, key=lambda kind: kind != "record"):
            drafts[kind].replace(output_path(self.base, kind))


def _digest_if_there(path: Path) -> str | None:
    with suppress(FileNotFoundError):
        return content_digest(path)
    return None
