"""The methods. To add one, write its file and list it here."""

from gcut.methods.baselines import Felzenszwalb, KMeans, MeanShift, Threshold
from gcut.methods.gcut import Gcut
from gcut.methods.gcut_deep import GcutDeep
from gcut.methods.gcut_paper import GcutPaper
from gcut.methods.gencut import ColourGenCut, GenCut
from gcut.methods.graph_cuts import Isoperimetric, MinCut, Ncut, NcutKway, NcutRegions, Tao
from gcut.methods.growing import RegionGrowing, Snake
from gcut.methods.seeded_cuts import BiasedNcut, RandomWalker
from gcut.model.errors import OptionError
from gcut.model.method import Method

_LISTED: tuple[type[Method], ...] = (
    Gcut,
    GcutDeep,
    GcutPaper,
    Ncut,
    NcutKway,
    NcutRegions,
    Tao,
    GenCut,
    ColourGenCut,
    Threshold,
    KMeans,
    MeanShift,
    Felzenszwalb,
    MinCut,
    Isoperimetric,
    RandomWalker,
    BiasedNcut,
    RegionGrowing,
    Snake,
)

METHODS = {method.name: method for method in _LISTED}


def find_method(method: str | Method) -> Method:
    """The method of that name with its default settings, or the given one unchanged."""
    if isinstance(method, Method):
        return method
    if not isinstance(method, str) or method not in METHODS:
        raise OptionError(f"there is no method {method!r}: choose from {', '.join(METHODS)}")
    return METHODS[method]()


def check_use_of_markers(method: Method, are_given: bool) -> None:
    if method.markers == "needed" and not are_given:
        raise OptionError(f"{method.name} needs markers: a label image of scribbles")
    if method.markers == "refused" and are_given:
        able = ", ".join(name for name, other in METHODS.items() if other.markers != "refused")
        raise OptionError(f"{method.name} takes no markers: choose from {able}")
