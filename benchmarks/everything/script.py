"""What a user would write with the peers, as a whole process: the peer of the `gcut` command.

python -m benchmarks.everything.script segment IMAGE FORMAT METHOD OUTPUT FILE [MARKERS]
python -m benchmarks.everything.script evaluate LABELS TRUTH IMAGE
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.everything.file_peers import FORMATS, WRITERS
from benchmarks.everything.method_peers import kind_of, peers_of
from benchmarks.everything.metric_peers import METRICS


def first(peers: dict):
    return next(iter(peers.values()))


def segment(image: str, form: str, method: str, output: str, file: str, marks: str = "") -> None:
    pixels = first(FORMATS[form].readers)(Path(image))
    markers = np.load(marks) if marks else np.broadcast_to(0, pixels.shape[:2])
    labels = peers_of(method, kind_of(pixels))[0].segment(pixels, markers)
    if labels.shape == markers.shape:  # Eigenvectors alone are not written.
        first(WRITERS[output])(Path(file), labels.astype(np.int32) + (labels.min() < 1), pixels)


def evaluate(*paths: str) -> None:
    arrays = list(map(np.load, paths))
    print({name: first(peers)(*arrays) for name, peers in METRICS.items()})


if __name__ == "__main__":
    {"segment": segment, "evaluate": evaluate}[sys.argv[1]](*sys.argv[2:])
