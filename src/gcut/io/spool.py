"""A series' labels, compressed in a temporary file, so that its length costs no memory."""

import os
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import imagecodecs
import numpy as np

from gcut.io.atomic import writing
from gcut.types.arrays import Int32


class Spool:
    """Frames of one shape. The file has no name, so not even a kill leaves it behind."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape, self._ends = shape, [0]
        with writing(Path(tempfile.gettempdir())):
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __iter__(self) -> Iterator[Int32]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, time: int) -> Int32:
        self._file.seek(start := self._ends[time])
        packed = self._file.read(self._ends[time + 1] - start)
        return np.frombuffer(imagecodecs.zstd_decode(packed), np.int32).reshape(self.shape)

    def append(self, labels: Int32) -> None:
        with writing(Path(tempfile.gettempdir())):
            self._file.seek(0, os.SEEK_END)
            self._file.write(imagecodecs.zstd_encode(cast(bytes, labels), level=1))
            self._file.flush()
        self._ends.append(self._file.tell())

    def mapped(self) -> Int32:
        """All frames as one array, which the system reads from a file as it is used."""
        with writing(Path(tempfile.gettempdir())), tempfile.TemporaryFile() as file:
            file.writelines(labels.data for labels in self)
            file.flush()
            return np.asarray(np.memmap(file, np.int32, "c", shape=(len(self), *self.shape)))
