"""Tracking on labelled series, beside laptrack, and its cost in time and memory.

python -m benchmarks.tracking cells|video|time|memory SERIES

SERIES has images/ and labels/. For cells, the labels are markers that keep a cell's number, and
man_track.txt has the lineage.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle, islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cyclopts import App

import gcut
from benchmarks.peers import by_laptrack
from gcut.io.frames import frame_files
from gcut.io.reading import read_labels
from gcut.methods import Gcut
from gcut.metrics import covering

app = App()


def alone(files, series):
    """Each frame by itself, with the model and scale that the series got."""
    method = Gcut(model=series.settings["model"], object_size=series.settings["object_size"])
    return [gcut.segment(file, method, workers=1) for file in files]


class Scores(NamedTuple):
    """`segmented_links` are those that the segmentation leaves to be found."""

    links: int
    segmented_links: int
    kept_links: int
    divisions: int
    found_divisions: int
    told_divisions: int


def true_lineage(folder):
    markers = [read_labels(file) for file in frame_files(folder / "labels")]
    return markers, dict(np.loadtxt(folder / "man_track.txt", int)[:, [0, 3]])


def lineage_scores(labels, parents, markers, true_parents):
    """A link is kept if its two markers lie in objects of one number, which hold no other marker.

    A division is found if the daughters' objects are two, and name the mother's as their parent.
    """
    found = []
    for frame, marks in zip(labels, markers, strict=True):
        at = {cell: np.bincount(frame[marks == cell]).argmax() for cell in np.unique(marks)[1:]}
        counts = Counter(at.values())
        found.append({cell: number * (counts[number] == 1) for cell, number in at.items()})
    links, seen, divisions = [], [], []
    for then, now in pairwise(found):
        links += [0 < then[cell] == now[cell] for cell in then.keys() & now.keys()]
        seen += [then[cell] > 0 < now[cell] for cell in then.keys() & now.keys()]
        for mother in then.keys() - now.keys():
            daughters = [number for cell, number in now.items() if true_parents[cell] == mother]
            if len(daughters) == 2:
                divisions.append(all(0 < then[mother] == parents.get(d) for d in daughters))
    told = len(set(parents.values()) - {0})
    counts = len(links), sum(seen), sum(links), len(divisions), sum(divisions), told
    return Scores(*map(int, counts))


@app.command
def cells(folder: Path):
    """The share of true links and divisions that are found."""
    files, truth = frame_files(folder / "images"), true_lineage(folder)
    series = gcut.track(files)
    table = series.table()
    parents = dict(zip(table["label"], table["parent"], strict=True))
    print(series.settings["model"], series.settings["object_size"])
    print("gcut:", lineage_scores(series.labels, parents, *truth))
    single = [result.objects().labels for result in alone(files, series)]
    for name, labels in (("frames alone", single), ("settled frames", series.labels)):
        for cutoff in (15, 20, 30, 40):
            scores = lineage_scores(*by_laptrack(labels, cutoff), *truth)
            print(f"laptrack on {name}, up to {cutoff} pixels:", scores)


@app.command
def video(folder: Path):
    """How well consecutive frames cover each other along OpenCV's DIS flow, and fit the subject."""
    import cv2

    files = frame_files(folder / "images")
    subjects = [read_labels(file) == 2 for file in frame_files(folder / "labels")]
    greys = [cv2.imread(file, cv2.IMREAD_GRAYSCALE) for file in files]
    dis = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    grid = np.dstack(np.indices(greys[0].shape, np.float32)[::-1])
    origins = [grid + dis.calc(now, then, None) for then, now in pairwise(greys)]
    series = gcut.track(files)
    single = [result.labels for result in alone(files, series)]
    for name, labels in (("tracked", series.labels), ("alone", single)):
        coverings, ious, largest = [], [], []
        for (then, now), places in zip(pairwise(labels), origins, strict=True):
            moved = cv2.remap(then, places, None, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
            coverings.append((covering(moved, now) + covering(now, moved)) / 2)
        for frame, subject in zip(labels, subjects, strict=True):
            inside = np.bincount(frame.ravel(), subject.ravel())
            best = (2 * inside > np.bincount(frame.ravel()))[frame]
            ious.append((best & subject).sum() / (best | subject).sum())
            largest.append(int(inside.argmax()))
        print(
            f"{name}: covering {np.mean(coverings):.3f} (least {min(coverings):.3f}), "
            f"{np.mean([len(np.unique(frame)) for frame in labels]):.0f} regions, "
            f"subject's IoU {np.mean(ious):.3f}, its largest region {largest}"
        )


@app.command(name="time")
def cpu_time(folder: Path, repeats: int = 5):
    """The least CPU time on one thread. Tracking includes the choice of model, and the table."""
    images = [gcut.read(file) for file in frame_files(folder / "images")]
    series = gcut.track(images, workers=1)
    method = Gcut(model=series.settings["model"], object_size=series.settings["object_size"])
    jobs = {
        "segment": lambda: [gcut.segment(image, workers=1) for image in images],
        "track": lambda: gcut.track(images, workers=1),
        "segment, model and size given": lambda: alone(images, series),
        "track, model and size given": lambda: gcut.track(images, method, workers=1),
    }
    seconds = {name: [] for name in jobs}
    for name, job in list(jobs.items()) * repeats:
        start = time.process_time()
        job()
        seconds[name].append(time.process_time() - start)
    for name, taken in seconds.items():
        print(f"{name}: {1000 * min(taken) / len(images):.1f} ms a frame")


@app.command
def memory(folder: Path, counts: tuple[int, int] = (100, 1000)):
    """The command's peak memory on the frames played to and fro, with the usual outputs."""
    files = frame_files(folder.absolute() / "images")
    for count in counts:
        with tempfile.TemporaryDirectory() as frames:
            for number, file in enumerate(islice(cycle(files + files[-2:0:-1]), count)):
                Path(frames, f"{number}{file.suffix}").symlink_to(file)
            command = [sys.executable, "-m", "gcut", "track", frames, "-o", f"{frames}/out"]
            _, _, usage = os.wait4(subprocess.Popen(command).pid, 0)
            (table,) = Path(frames).glob("out/*.csv")
            header, *rows = table.read_text().splitlines()
            size = 8 * len(rows) * header.count(",")
        print(
            f"{count} frames: {usage.ru_maxrss * 1024 / 1e6:.0f} MB, the table {size / 1e6:.0f} MB"
        )


if __name__ == "__main__":
    app()
