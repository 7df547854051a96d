"""Why a result has its number of regions, in plain words."""

from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

from gcut.methods import METHODS
from gcut.report.alpha_plot import alpha_plot
from gcut.segmentation import Segmentation

_PURPOSES = {
    "photo": ", which is for photos and simple drawings",
    "objects": ", which is for nuclei, cells, particles and other objects on a background",
    "overhead": ", which is for aerial and satellite images",
    "plain": ", which goes by colour and edges, with no fitted weights",
    "deep": ", which is for photos",
}
_LINKING = {
    True: "Each object was linked to one of like place and size in the next frame. A track begins "
    "where an object appears, and two begin where one divides.",
    False: "Each region was carried along the picture's motion to the next frame. A track begins "
    "where a new region appears.",
}


def why_regions(result: Segmentation) -> str:
    paragraphs = map(" ".join, (_wishes(result), _method(result), _rule(result), _after(result)))
    is_pooled = "model" in result.derived
    return _section(result.n_regions, *paragraphs) + alpha_plot(result.scales, is_pooled)


def why_tracks(count: int, settings: Mapping[str, Any], holds_objects: bool) -> str:
    how = f"the method {settings['method']}"
    if model := settings.get("model"):
        how = f"the model {model}{_PURPOSES.get(model, '')}"
    scale = _object_size(settings) or "The scale was left to the method."
    return _section(count, f"Every frame was segmented by {how}. {scale}", _LINKING[holds_objects])


def _section(count: int, *paragraphs: str) -> str:
    return f"<h2>Why {count:,}?</h2>" + "".join(f"<p>{escape(p)}</p>" for p in paragraphs if p)


def _wishes(result: Segmentation) -> Iterator[str]:
    asked, chosen = result.settings.get("n_regions"), result.scales.n_chosen
    if result.edits:
        kinds = dict.fromkeys(edit.kind for edit in result.edits)
        yield f"You corrected the method's result ({', '.join(kinds)})."
    elif asked and result.holds_objects:
        yield f"You asked for {asked:,} regions, before the background was left out."
    elif asked or result.n_regions != chosen:
        yield f"You asked for {result.n_regions:,}, so the weakest boundaries were removed until"
        yield "so many were left."
        if result.n_regions != chosen:
            yield f"The method's own choice was {chosen:,}, for these reasons."


def _method(result: Segmentation) -> Iterator[str]:
    derived, name = result.derived, result.settings["method"]
    if model := derived.get("model"):
        is_chosen = result.settings.get("model") == "auto" and model != "plain"
        verb = "From the look of the image, gcut chose" if is_chosen else "gcut was told to use"
        yield f"{verb} the model {model}{_PURPOSES.get(str(model), '')}."
        seen = [derived.get(f"working_{side}", 0) for side in ("width", "height", "depth")]
        seen = seen[: result.labels.ndim]
        if all(seen) and seen[::-1] != list(result.image.shape):
            yield f"It saw the image at {' × '.join(f'{side:,}' for side in seen)} pixels."
        elif not derived.get("object_size"):
            yield "It saw the image at full size."
        yield _object_size(derived, is_given=bool(result.settings.get("object_size")))
    elif name in METHODS and result.scales.n_leaves:
        summary = (METHODS[name].__doc__ or "").partition("\n")[0]
        yield f"The method is {name}: {summary} It has no model, and sees the image at full size."


def _object_size(values: Mapping[str, Any], is_given: bool = False) -> str:
    size, whose = values.get("object_size"), "you gave" if is_given else "gcut took roughly"
    return f"The scale is the objects' usual width, which {whose} as {size:.4g} px." if size else ""


def _rule(result: Segmentation) -> Iterator[str]:
    derived = result.derived
    search = (
        "it took the grouping that is best at the α that you gave."
        if result.settings.get("alpha")
        else "it turned a dial, α, from fine to coarse, and kept the answer that held longest."
    )
    if not result.scales.n_leaves:
        yield "Nothing is left: every pixel is masked or background."
    elif "model" in derived:
        yield "It cut the image into small pieces, and joined the neighbours that the model judged"
        yield "to be one thing."
        yield f"Where it was in doubt, {search}" if "alpha" in derived else "No join was in doubt."
    elif "alpha" in derived:
        yield f"It grouped small pieces so that each is most like its own region. Then {search}"
    else:
        yield "Its settings, listed below, decide how fine the regions are."
        found = {k: v for k, v in derived.items() if not k.startswith("value_")}
        if listed := [f"{k} {v:.3g}" for k, v in found.items() if not isinstance(v, str)]:
            yield f"From the image it worked out {', '.join(listed)}."


def _after(result: Segmentation) -> Iterator[str]:
    if least := result.settings.get("min_size"):
        yield f"Regions of under {least:,} pixels then joined a neighbour, as you asked."
    if result.holds_objects:
        cleared = " nor objects on the edge" * bool(result.settings.get("clear_border"))
        yield f"The count includes {'neither' if cleared else 'no'} background{cleared}."
    elif result.foreground is not None:
        n_background = int(result.table()["background"].sum())
        yield "A region is an object if the model is sure of its shape, and otherwise background."
        yield f"Objects: {result.n_regions - n_background:,}. Background: {n_background:,}."
