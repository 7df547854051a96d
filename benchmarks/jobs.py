"""Users' whole jobs on real images, as whole processes, each beside a script of classic tools.

python -m benchmarks.jobs DATA
"""

import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cyclopts
import numpy as np
import PIL.Image
import tifffile

from benchmarks.labelled import Sample, labelled_sets
from benchmarks.scoreboard import found
from benchmarks.timing import print_table
from benchmarks.tracking import lineage_scores, true_lineage
from gcut.evaluation import bsds
from gcut.metrics import RegionScores, instance_f1, region_scores
from gcut.types.arrays import Array

_GCUT_WITH_COMPILE_TIME = """
import time, gcut.cli
from numba.core import event
event.timer = time.thread_time
with event.install_listener("numba:compile", event.TimingListener()) as compiling:
    try:
        gcut.cli.main()
    finally:
        print(compiling.duration if compiling.done else 0)
"""
_PEERS_IMPORTS = "import cv2, laptrack, pyogrio, rasterio.features, sklearn.ensemble\n" + "".join(
    f"from skimage.{name} import *\n"
    for name in ("feature", "filters", "io", "measure", "morphology", "segmentation")
)
_OPENCV, _WATERSHED = "OpenCV's graph segmentation", "scikit-image's watershed"


class Job(NamedTuple):
    """gcut's commands, and how to score the folder that they or the peer's script write to."""

    title: str
    source: Path
    commands: list[list[object]]
    peer: str
    measure: str = ""
    score: Callable[[Path], float] | None = None


def main(data: Path, *names: str, avx512: bool = True, cpu: bool = False) -> None:
    """Run each job first with no kernel compiled, and then against the clock.

    Parameters
    ----------
    data
        Holds `bsds500`, `image-files` and `labelled`.
    names
        Some of photo, photos, camera, plate, slide, parcels, volume, series and training.
    avx512
        Numba, NumPy, OpenCV, OpenBLAS and PyTorch can do without, but ONNX Runtime has no switch.
        Without it the jobs share their kernels, and compiling is not timed.
    cpu
        Count CPU time, which other load changes less.
    """
    python("-c", _PEERS_IMPORTS)  # Their first run, which may compile bytecode
    rows, clock = [], (lambda: sum(os.times()[2:4])) if cpu else time.perf_counter
    compiling = Counter()
    with TemporaryDirectory() as scratch:
        for name in names or JOBS:
            (folder := Path(scratch, name)).mkdir()
            job = JOBS[name](data.absolute(), folder)
            # Each job on photos needs the kernels of the one before, so their times add up.
            kind = "photo" if name in ("photos", "camera") else name
            variables = {"NUMBA_CACHE_DIR": str(Path(scratch, "kernels", kind * avx512))}
            run = partial(python, variables=variables | ({} if avx512 else _without_avx512()))
            compiling[kind] += _first_run(job, folder / "first", run)
            rows.append(_row(job, name.replace("camera", "photo"), folder, run, clock))
            rows[-1] |= {"Compiling, s": f"{compiling[kind]:.1f}"} if avx512 else {}
    print_table(rows)


def python(*arguments: object, variables: Mapping[str, str] = {}, cwd: Path | None = None) -> str:
    """What a Python process prints. It keeps bytecode, as an installed package does."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", **variables}
    command = [sys.executable, *map(str, arguments)]
    ended = subprocess.run(command, env=environment, cwd=cwd, capture_output=True, text=True)
    if ended.returncode:
        raise SystemExit(ended.stderr)
    return ended.stdout


def _first_run(job: Job, folder: Path, run: Callable) -> float:
    folder.mkdir()
    commands = ([*each, *["--steps", 1] * (each[0] == "train")] for each in job.commands)
    printed = (run("-c", _GCUT_WITH_COMPILE_TIME, *each, cwd=folder) for each in commands)
    return sum(float(text.split()[-1]) for text in printed)


def _row(job: Job, script: str, folder: Path, run: Callable, clock: Callable) -> dict[str, str]:
    ours, theirs, start = folder / "gcut-out", folder / "peer", clock()
    for command in job.commands:
        run("-m", "gcut", *command, cwd=folder)
    seconds = clock() - start
    run("-m", "benchmarks.scripts", script, job.source, theirs)
    peer_seconds = clock() - start - seconds
    scores = [f"{job.score(out):.2f}" if job.score else "" for out in (ours, theirs)]
    return {
        "Job": job.title,
        "Peer": job.peer,
        "gcut, s": f"{seconds:.1f}",
        "Peer, s": f"{peer_seconds:.1f}",
        "Ratio": f"{seconds / peer_seconds:.2f}",
        **dict(zip(("Measure", "gcut's", "Peer's"), (job.measure, *scores), strict=True)),
    }


def _without_avx512() -> dict[str, str]:
    from llvmlite.binding import get_host_cpu_features
    from numpy._core._multiarray_umath import __cpu_dispatch__ as numpys

    llvms = get_host_cpu_features()
    llvms.update((name, False) for name in llvms if name.startswith(("avx512", "evex512")))
    return {
        "NUMBA_CPU_FEATURES": llvms.flatten(),
        "NPY_DISABLE_CPU_FEATURES": " ".join(n for n in numpys if "512" in n or n == "X86_V4"),
        "OPENCV_CPU_DISABLE": "AVX512F,AVX512-COMMON,AVX512-SKX,AVX512-CLX,AVX512-ICL",
        "OPENCV_IPP": "avx2",
        "OPENBLAS_CORETYPE": "Haswell",
        "ATEN_CPU_CAPABILITY": "avx2",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    }


def photo(data: Path, folder: Path) -> Job:
    path = bsds.samples(data / "bsds500")[0].photo_path
    return Job("A small photo to labels and an overlay", path, [["segment", path]], _OPENCV)


def camera(data: Path, folder: Path) -> Job:
    """A camera's own 8 megapixels, enlarged."""
    with PIL.Image.open(data / "image-files/photos/poles.jpg") as picture:
        picture.resize((4000, 3000)).save(path := folder / "poles.jpg", quality=92)
    return Job("A photo of 12 megapixels", path, [["segment", path]], _OPENCV)


def photos(data: Path, folder: Path) -> Job:
    samples, source = bsds.samples(data / "bsds500"), data / "bsds500/images/val"

    def covering(out: Path) -> float:
        scores = [region_scores(_labels(out, each.name), each.truths()) for each in samples]
        return RegionScores.pooled(scores).covering

    return Job("100 small photos", source, [["segment", source]], _OPENCV, "Covering", covering)


def plate(data: Path, folder: Path) -> Job:
    """Each field of nuclei in four turns, with dimmer copies as two channels to measure."""
    (source := folder / "plate").mkdir()
    truths = {}
    for well, (pixels, truth) in enumerate(_turned(_samples(data, "coelho_u2os"))):
        channels = np.uint16(pixels[..., 0]) * np.uint16([16, 8, 4])[:, None, None]
        tifffile.imwrite(source / f"{well}.tif", channels, imagej=True, metadata={"axes": "CYX"})
        truths[well] = truth
    command = ["segment", source, "--bands", 0, "--measure", "all", *_TO_A_TABLE]
    title = f"A plate of {len(truths)} wells to labels and one table"
    return Job(title, source, [command], _WATERSHED, "F1", partial(_mean, instance_f1, truths))


def slide(data: Path, folder: Path) -> Job:
    """A mosaic of four pieces of tissue, each in four turns."""
    parts, truths = zip(*_turned(_samples(data, "monuseg_he")), strict=True)
    truths = [np.where(truth, truth + np.int32(10_000 * n), 0) for n, truth in enumerate(truths)]
    pixels, truth = (
        np.vstack([np.hstack(each[row::4]) for row in range(4)]) for each in (parts, truths)
    )
    tifffile.imwrite(path := folder / "slide.tif", pixels, tile=(512, 512), compression="zlib")
    command = ["segment", path, "--tile-size", 2048, *_TO_A_TABLE]
    title, score = (
        "A slide of 16 megapixels, in tiles",
        partial(_mean, instance_f1, {"slide": truth}),
    )
    return Job(title, path, [command], _WATERSHED, "F1", score)


def parcels(data: Path, folder: Path) -> Job:
    (scene,) = _samples(data, "gf2_fields")
    command = ["segment", scene.image_path, "--save", "labels,geopackage"]
    title, score = "A map of 3 megapixels to a GeoPackage", _scorer(found, [scene])
    return Job(title, scene.image_path, [command], _OPENCV, "Fields found", score)


def volume(data: Path, folder: Path) -> Job:
    (stack,) = _samples(data, "plant_cells")
    command, score = ["segment", stack.image_path, *_TO_A_TABLE], _scorer(instance_f1, [stack])
    return Job(
        "A volume to labels and a table", stack.image_path, [command], _WATERSHED, "F1", score
    )


def series(data: Path, folder: Path) -> Job:
    source = data / "labelled/series/hela/val/images"

    def links(out: Path) -> float:
        labels = tifffile.imread(next(out.glob("images*.tif")))
        scores = lineage_scores(labels, {}, *true_lineage(source.parent))
        return scores.kept_links / scores.links

    command, peer = ["track", source, "--save", "labels,table"], f"{_WATERSHED} and laptrack"
    return Job("12 frames of cells to tracks", source, [command], peer, "Links kept", links)


def training(data: Path, folder: Path) -> Job:
    samples = _samples(data, "ctc_dic_hela")
    images, labels = zip(*samples, strict=True)
    for name, files in {"images": images[:3], "labels": labels[:3], "others": images[3:]}.items():
        (folder / name).mkdir()
        for file in files:
            shutil.copy(file, folder / name)
    commands = [
        ["train", folder / "images", folder / "labels"],
        ["segment", folder / "others", "--model", "taught.gcut-model", *_TO_A_TABLE],
    ]
    title, score = "Learning from 3 images, for 5 others", _scorer(instance_f1, samples[3:])
    return Job(title, folder, commands, "A random forest on filters", "F1", score)


def _samples(data: Path, name: str) -> list[Sample]:
    return labelled_sets(data / "labelled", [name])[0].samples()


def _turned(samples: list[Sample]) -> Iterator[tuple[Array, Array]]:
    for pixels, truth in ((each.image().pixels, each.truth()) for each in samples):
        yield from ((np.rot90(pixels, turns), np.rot90(truth, turns)) for turns in range(4))


def _labels(out: Path, name: object) -> Array:
    return tifffile.imread(out / f"{name}.labels.tif")


def _mean(measure: Callable[[Array, Array], float], truths: dict, out: Path) -> float:
    return np.mean([measure(_labels(out, name), truth) for name, truth in truths.items()])


def _scorer(measure: Callable[[Array, Array], float], samples: list[Sample]) -> Callable:
    return partial(_mean, measure, {each.name: each.truth() for each in samples})


_TO_A_TABLE = "--objects", "--save", "labels,table"
JOBS = {
    job.__name__: job
    for job in (photo, photos, camera, plate, slide, parcels, volume, series, training)
}

if __name__ == "__main__":
    cyclopts.run(main)
