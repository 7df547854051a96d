"""The rows: each job of gcut's on each input that suits it, with the peers that it races."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import gcut
from benchmarks.everything.cases import CASES, case
from benchmarks.everything.file_peers import FORMATS, MEASURES, WRITERS
from benchmarks.everything.measuring import in_child
from benchmarks.everything.method_peers import SAME_METHOD, kind_of, peers_of
from benchmarks.everything.metric_peers import METRICS
from gcut.io.folders import files_in
from gcut.io.outputs import OUTPUTS
from gcut.methods import METHODS

Command = tuple[object, ...]  # Python's arguments
Entry = Callable[[], Any] | Command

_FLAT = [name for name in CASES if name != "volume"]
_SIZES = ("icon", "photo", "photo x10", "24 MP")
_SCRIPT = ("-m", "benchmarks.everything.script")
_numbers = count()


class Race(NamedTuple):
    """`judge` tells the quality of what a call returned."""

    ours: Entry
    peers: Mapping[str, Entry]
    judge: Callable[[Any], str] = lambda _: ""


class Row(NamedTuple):
    """`prepare` makes the race from the name of a case."""

    job: str
    case: str
    prepare: Callable[[str], Race]

    @property
    def name(self) -> str:
        return f"{self.job}: {self.case}"


def all_rows(folder: Path) -> Iterator[Row]:
    """The files that the races need go in `folder`."""

    def rows(job: str, cases: Any, prepare: Callable[..., Race], *given: Any) -> Iterator[Row]:
        return (Row(job, name, partial(prepare, *given)) for name in cases)

    for name, method in METHODS.items():
        cases = [each for each in CASES if each != "many x10"][
            : None if method.takes_volumes else -1
        ]
        yield from rows(f"method {name}", cases, _method, name, method.markers == "needed")
        if method.markers == "optional":
            some = [each for each in cases if each in ("photo", "photo x10", "few", "volume")]
            yield from rows(f"method {name} with markers", some, _method, name, True)
    yield from rows("spectrum", (*_SIZES, "grey", "8 bands", "volume"), _spectrum)
    for name, form in FORMATS.items():
        cases = (*_SIZES, "grey", "8 bands")[: None if form.takes_bands else -1]
        yield from rows(f"read {name}", cases, _reader, folder, name)
    yield from rows("read result", _SIZES, _loader, folder)
    for name in OUTPUTS:
        yield from rows(f"write {name}", [c for c in _FLAT if c != "few"], _writer, folder, name)
    for name in MEASURES:
        yield from rows(
            f"measure {name}", ("photo", "photo x10", "many", "many x10"), _measure, name
        )
    for name in _metric_names():
        cases = (*_SIZES, "many", "many x10", *["grey", "8 bands"] * (name == "sm"))
        yield from rows(f"metric {name}", cases, _metric, name)

    command = partial(_command, folder)
    for name in METHODS:
        cases = _SIZES if name == "gcut" else ["photo"]
        yield from rows(f"command --method {name}", cases, command, "JPEG", name, "labels")
    for name in [name for name in FORMATS if name != "JPEG"]:
        yield from rows(f"command reads {name}", ["photo x10"], command, name, "gcut", "labels")
    for name in [name for name in OUTPUTS if name != "labels"]:
        yield from rows(f"command --save {name}", ["photo x10"], command, "JPEG", "gcut", name)
    yield from rows("command evaluate", _SIZES[:3], _evaluation, folder)


def _metric_names() -> list[str]:
    """The public functions that give one score."""
    public = {name: getattr(gcut.metrics, name) for name in gcut.metrics.__all__}
    return [name for name, item in public.items() if item.__annotations__.get("return") is float]


def _method(method: str, is_marked: bool, name: str) -> Race:
    given = case(name)
    if METHODS[method].needs_extra:
        import_module("torch")  # Before the warm-up, which must hold its threads back
    markers = given.markers if is_marked else None
    is_steered = is_marked and METHODS[method].markers == "optional"

    def judge(answer: Any) -> str:
        if (labels := np.asarray(answer)).shape != given.truth.shape:
            return ""
        if given.is_true:
            return f"covering {gcut.metrics.covering(labels, given.truth):.2f}"
        return f"{np.count_nonzero(np.bincount(labels.ravel() + 1)):,} regions"

    ours = partial(
        gcut.segment, given.pixels, method, markers=markers, channel_axis=given.channel_axis
    )
    return Race(ours, _method_peers(method, name, is_steered), judge)


def _spectrum(name: str) -> Race:
    given = case(name)
    ours = partial(gcut.spectrum, given.pixels, channel_axis=given.channel_axis)
    return Race(ours, _method_peers("spectrum", name))


def _method_peers(method: str, name: str, is_steered: bool = False) -> dict[str, Entry]:
    given, kinship = case(name), "" if method in SAME_METHOD else " (family)"
    return {
        peer.name + kinship: _bound(peer.segment, name)
        for peer in peers_of(method, kind_of(given.pixels), is_steered)
    }


@cache
def _bound(segment: Callable[..., Any], name: str) -> Entry:
    """One object for a peer on a case, by which the methods that share it share its cost."""
    return partial(segment, case(name).pixels, case(name).markers)


def _reader(folder: Path, form: str, name: str) -> Race:
    path = _sample(folder, form, name)
    axis = -1 if form == "NPY" and name == "8 bands" else "auto"
    peers = {peer: partial(read, path) for peer, read in FORMATS[form].readers.items()}
    return Race(partial(gcut.read, path, channel_axis=axis), peers)


def _loader(folder: Path, name: str) -> Race:
    gcut.write(_result(name), path := folder / f"{name}.gcut.npz")
    return Race(partial(gcut.load, path), {"NumPy, the arrays alone": lambda: dict(np.load(path))})


def _writer(folder: Path, output: str, name: str) -> Race:
    result, place = _result(name), folder / "written"
    shutil.rmtree(place, ignore_errors=True)
    place.mkdir()

    def to_new_file(write: Callable[..., object], *arguments: Any) -> Path:
        write(path := place / f"{os.urandom(8).hex()}{OUTPUTS[output].suffix}", *arguments)
        return path

    def size(path: Path) -> str:
        return f"{sum(file.stat().st_size for file in files_in(path)) / 1000:,.1f} kB"

    given = result.labels, case(name).pixels
    peers = {peer: partial(to_new_file, write, *given) for peer, write in WRITERS[output].items()}
    return Race(partial(to_new_file, lambda path: gcut.write(result, path)), peers, size)


def _measure(measure: str, name: str) -> Race:
    given = _result(name).labels, case(name).pixels
    peers = {peer: partial(take, *given) for peer, take in MEASURES[measure].items()}
    return Race(getattr(_result(name), measure), peers)


def _metric(metric: str, name: str) -> Race:
    given, labels = case(name), _result(name).labels
    second = _result(name).image if metric == "sm" else given.truth
    arguments = (labels, given.truth, given.pixels)
    peers = {peer: partial(score, *arguments) for peer, score in METRICS[metric].items()}
    return Race(partial(getattr(gcut.metrics, metric), labels, second), peers, "{:.4f}".format)


def _command(folder: Path, form: str, method: str, output: str, name: str) -> Race:
    """The script reads, segments and writes with the first peer of each of the three."""
    path, stem = _sample(folder, form, name), folder / str(next(_numbers))
    ours = ["-m", "gcut", "segment", path, "-o", stem, "--method", method, "--save", output]
    ours.append("--overwrite")  # Or else a second run would find its work done.
    theirs = [*_SCRIPT, "segment", path, form, method, output, f"{stem}{OUTPUTS[output].suffix}"]
    if METHODS[method].markers == "needed":
        np.save(markers := folder / "markers.npy", case(name).markers)
        ours, theirs = [*ours, "--markers", markers], [*theirs, markers]
    return Race(tuple(ours), {f"a script: {peers_of(method, 'RGB')[0].name}": tuple(theirs)})


def _evaluation(folder: Path, name: str) -> Race:
    arrays = _result(name).labels, case(name).truth, case(name).pixels
    labels, truth, image = paths = [folder / f"{next(_numbers)}.npy" for _ in arrays]
    for path, array in zip(paths, arrays, strict=True):
        np.save(path, array)
    ours = ("-m", "gcut", "evaluate", labels, truth, "--image", image)
    return Race(ours, {"a script of the metrics' peers": (*_SCRIPT, "evaluate", *paths)})


@cache
def _sample(folder: Path, form: str, name: str) -> Path:
    path, pixels = folder / f"{form} {name}{FORMATS[form].suffix}", case(name).pixels
    in_child(lambda: FORMATS[form].save(path, pixels))  # Encoders start threads.
    return path


@cache
def _result(name: str) -> gcut.Segmentation:
    return gcut.segment(case(name).pixels, channel_axis=case(name).channel_axis)
