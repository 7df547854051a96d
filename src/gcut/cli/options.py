"""Options that several commands share, and their values."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

from cyclopts import CycloptsError, Group, Parameter, convert
from cyclopts.validators import Number

from gcut.batch.measuring import Measuring
from gcut.batch.reading import Reading
from gcut.types.errors import OptionError
from gcut.types.extras import require_extra

if TYPE_CHECKING:
    from gcut.types.method import Method

Positive = Annotated[int, Parameter(validator=Number(gte=1))]
Natural = Annotated[int, Parameter(validator=Number(gte=0))]

Out = Annotated[Path, Parameter(alias="-o", help="The folder for the outputs.")]
Save = Annotated[
    str,
    Parameter(
        help="The outputs, separated by commas: labels (TIFF), zarr, png, npy, nifti, nii, nrrd or "
        "mrc (labels too), overlay, mean (colours), cutouts, subject (a transparent PNG), "
        "table, polygons (GeoJSON), geopackage, rois (for Fiji), coco, report, "
        "result (for `gcut pick`)."
    ),
]
Workers = Annotated[
    Positive | None, Parameter(help="The number of threads. By default one a core.")
]
Overwrite = Annotated[
    bool, Parameter(help="Redo finished work, and replace outputs even if they were edited.")
]
ModelName = Annotated[
    str | None,
    Parameter(
        help="photo, objects, overhead, or a file that `gcut train` made. By default one of the "
        "three is chosen for each image."
    ),
]
ObjectSize = Annotated[
    str | None,
    Parameter(
        help="The usual width of a region: pixels, or a length such as 8um or 120m. By default it "
        "is found."
    ),
]
READING = Parameter(name="*", group=Group("Reading", sort_key=2))
ReadingOptions = Annotated[Reading, READING]
MeasuringOptions = Annotated[
    Measuring, Parameter(name="*", group=Group("Objects and measures", sort_key=1.5))
]

WHOLE_FILE, ALL_REGIONS = Reading(), Measuring()


def split(listed: str) -> list[str]:
    return [item.strip() for item in listed.split(",")]


def output_kinds(listed: str, measuring: Measuring) -> list[str]:
    """The kinds that are listed by name or extension, and a table if measures would be lost."""
    from gcut.io.outputs import OUTPUTS

    by_extension = {kind.extension: kind.name for kind in reversed(OUTPUTS.values())}
    kinds = [by_extension.get(word, word) for word in split(listed)]
    check_kinds(kinds, OUTPUTS)
    has_figures = not {"table", "polygons", "geopackage"}.isdisjoint(kinds)
    if (measuring.measure or measuring.extra) and not has_figures:
        kinds.append("table")
    return kinds


def check_kinds(kinds: Sequence[str], outputs: Mapping[str, Any]) -> None:
    for kind in kinds:
        if kind not in outputs:
            raise OptionError(f"cannot save {kind!r}: choose from {', '.join(outputs)}")
        if extra := outputs[kind].extra:
            require_extra(extra, f"--save {kind}")


def assigned(**settings: str | None) -> tuple[str, ...]:
    return tuple(f"{key}={text}" for key, text in settings.items() if text is not None)


def configured(name: str, assignments: Sequence[str] = (), **own: str | None) -> "Method":
    """The method of that name, with settings such as `scale=300` read as it declares them.

    `own` are the settings that have options of their own. A model's file is read here, once.
    """
    from gcut.methods import find_method
    from gcut.methods.default.settings import Gcut
    from gcut.types.model import SHIPPED, Model

    method = type(find_method(name))
    declared = {field.name: field for field in fields(method) if field.metadata}
    settings: dict[str, Any] = {}
    for assignment in (*assignments, *assigned(**own)):
        key, is_assigned, text = assignment.partition("=")
        if not (field := declared.get(key.replace("-", "_"))):
            offer = f"choose from {', '.join(declared)}" if declared else "it has none"
            raise OptionError(f"{name} has no setting {key!r}: {offer}")
        if not is_assigned:
            raise OptionError(f"--set needs a value, as in {key}={field.default}")
        kind: Any = field.type
        try:
            settings[field.name] = convert(str if Model in get_args(kind) else kind, [text])
        except CycloptsError:
            settings[field.name] = text  # The method's own check says what it takes.
    if method is Gcut and settings.get("model", "auto") not in ("auto", *SHIPPED):
        settings["model"] = Model.load(settings["model"])
    return method(**settings)
