"""A model: one file with a network, a merge rule, their thresholds and their provenance."""

import hashlib
import io
import json
import os
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import resources
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np

from gcut.types.arrays import Array
from gcut.types.atomic import write_atomically
from gcut.types.errors import InputError, OptionError

Kind = Literal["photo", "objects", "overhead"]

FORMAT_VERSION = 1
SHIPPED: tuple[Kind, ...] = get_args(Kind)
N_HIDDEN = 64
N_FEATURES = {"photo": 36, "objects": 44, "overhead": 44}  # Of a pair of regions, by kind
_LARGEST = 1 << 28  # Bytes, packed or unpacked
_HEADER = "name", "kind", "fitted_on", "architecture", "object_size", "n_bands"


class Thresholds(NamedTuple):
    """Logits on the dendrogram. The genetic cut decides the merges between the sure ones."""

    sure_merge: float
    merge: float
    sure_split: float


class RuleWeights(NamedTuple):
    """A perceptron with two hidden layers. The last row of each layer holds its biases."""

    first: Array
    second: Array
    last: Array
    size_weight: Array  # Of log2 of the smaller region's share of the image


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What the default method has learned. `gcut.train` makes one, and `Model.load` reads one.

    Attributes
    ----------
    name : str
    kind : {"photo", "objects", "overhead"}
        A photo model sees a picture small, as people do. The others see every detail, and an
        objects model also tells foreground from background.
    fitted_on : str
        What it learned from, in words.
    object_size : float or None
        The usual width of its objects in pixels, unless it finds that in each image.
    n_bands : int or None
        How many bands it needs, unless it takes any number.
    digest : str
        The SHA-256 of its file.
    """

    name: str
    kind: Kind
    fitted_on: str
    architecture: Mapping[str, Any]  # Its outputs, and any other arguments of `training.UNet`
    network: bytes  # In ONNX
    rule: RuleWeights
    thresholds: Thresholds
    object_size: float | None = None
    n_bands: int | None = None
    checkpoint: bytes = b""  # The network's weights as an .npz file, from which training starts
    content: bytes = field(default=b"", init=False)  # Its file, if it was read from one

    def __repr__(self) -> str:
        return f"<Model {self.name!r} for {self.kind}: {self.digest[:12]}>"

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content or self._packed()).hexdigest()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model's file, which appears whole or not at all."""
        write_atomically(Path(path), lambda new: new.write_bytes(self.content or self._packed()))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model's file. No code in it is run."""
        try:
            with Path(path).open("rb") as file:
                return cls._unpacked(file.read(_LARGEST), Path(path).name)
        except OSError as error:
            raise OptionError(
                f"cannot read the model {os.fspath(path)!r} ({error.strerror}): "
                f"give a model's file, or one of auto, {', '.join(SHIPPED)}"
            ) from error

    def _packed(self) -> bytes:
        header = {name: getattr(self, name) for name in _HEADER}
        header |= {"format_version": FORMAT_VERSION, "thresholds": self.thresholds._asdict()}
        header["rule"] = {name: layer.tolist() for name, layer in self.rule._asdict().items()}
        members = {
            "model.json": json.dumps(header, sort_keys=True).encode(),
            "network.onnx": self.network,
            "checkpoint.npz": self.checkpoint,
        }
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for name, member in members.items():
                archive.writestr(zipfile.ZipInfo(name), member)  # Undated, for a steady digest
        return file.getvalue()

    @classmethod
    def _unpacked(cls, content: bytes, name: str) -> Self:
        try:
            archive = zipfile.ZipFile(io.BytesIO(content))
            if sum(member.file_size for member in archive.infolist()) > _LARGEST:
                raise ValueError("too large")
            header = json.loads(archive.read("model.json"))
            if header["format_version"] > FORMAT_VERSION:
                raise InputError(f"{name} is a model of a newer gcut: upgrade gcut to use it")
            model = cls(
                **{key: header[key] for key in _HEADER},
                network=archive.read("network.onnx"),
                checkpoint=archive.read("checkpoint.npz"),
                rule=RuleWeights(**{k: np.array(v, "f") for k, v in header["rule"].items()}),
                thresholds=Thresholds(**{k: float(v) for k, v in header["thresholds"].items()}),
            )
            model._check()
        except InputError:
            raise
        except Exception as error:  # zipfile, zlib, json and NumPy share no base class.
            raise InputError(f"{name} is not a gcut model, or it is damaged") from error
        object.__setattr__(model, "content", content)
        return model

    def _check(self) -> None:
        """Kernels index the rule's layers unchecked."""
        rows = N_FEATURES[self.kind] + 1, N_HIDDEN + 1
        shapes = [(rows[0], N_HIDDEN), (rows[1], N_HIDDEN), (rows[1],), ()]
        numbers = [*self.rule, self.thresholds, self.object_size or 1, self.n_bands or 1]
        needed = {"boundary", *(() if self.kind == "photo" else ("foreground", "distance"))}
        if not (
            isinstance(self.name, str)
            and [layer.shape for layer in self.rule] == shapes
            and all(np.isfinite(number).all() for number in numbers)
            and sorted(self.thresholds) == list(self.thresholds)
            and (self.object_size or 1) > 0
            and needed == set(self.architecture["maps"])
            and all(length > 0 for length in self.architecture["patches"].values())
        ):
            raise ValueError("its parts do not fit")


def find_model(model: str | Model) -> Model:
    """A shipped model by its name, the one in a file, or the given one."""
    if isinstance(model, Model):
        return model
    return shipped(model) if model in SHIPPED else Model.load(model)


@cache
def shipped(name: str) -> Model:
    return Model._unpacked(shipped_file(f"{name}.gcut-model"), name)


@cache
def shipped_file(name: str) -> bytes:
    return (resources.files("gcut.models") / "shipped" / name).read_bytes()
