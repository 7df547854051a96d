"""A series' labels and rows, in a temporary file, so that its length costs no memory."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import imagecodecs
import numpy as np

from gcut.types.arrays import Array, Int32
from gcut.types.atomic import writing


class Spool:
    """Frames of one shape. The file has no name, so not even a kill leaves it behind."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape, self._starts = shape, list[int]()
        with writing(Path(tempfile.gettempdir())):
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return len(self._starts)

    def __iter__(self) -> Iterator[Int32]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, time: int) -> Int32:
        labels = imagecodecs.zstd_decode(self._entry(time)[0])
        return np.frombuffer(labels, np.int32).reshape(self.shape)

    def append(self, labels: Int32, rows: dict[str, Array]) -> None:
        """A table that grew in memory among the frames' arrays would fragment the heap."""
        with writing(Path(tempfile.gettempdir())):
            self._starts.append(self._file.seek(0, os.SEEK_END))
            pickle.dump((imagecodecs.zstd_encode(cast(bytes, labels), level=1), rows), self._file)
            self._file.flush()

    def columns(self) -> dict[str, Array]:
        """The rows of all frames. Joining their tables at once would hold the whole twice."""
        columns: dict[str, Array] = {}
        for time in range(len(self)):
            for name, more in self._entry(time)[1].items():
                column = columns.get(name, np.empty(0, more.dtype))
                columns[name] = column = column.astype(np.result_type(column, more), copy=False)
                column.resize(len(column) + len(more), refcheck=False)
                column[len(column) - len(more) :] = more
        return columns

    def mapped(self) -> Int32:
        """All frames as one array, which the system reads from a file as it is used."""
        with writing(Path(tempfile.gettempdir())), tempfile.TemporaryFile() as file:
            file.writelines(labels.data for labels in self)
            file.flush()
            return np.asarray(np.memmap(file, np.int32, "c", shape=(len(self), *self.shape)))

    def _entry(self, time: int) -> Any:
        self._file.seek(self._starts[time])
        return pickle.load(self._file)
