"""The methods. To add one, write its file and import it here: the order is that of every list."""
# ruff: noqa: F401, I001

from gcut.methods.default.settings import Gcut
from gcut.methods.default.deep_settings import GcutDeep
from gcut.methods.genetic.settings import GcutPaper
from gcut.methods.spectral.settings import Ncut, NcutKway, NcutRegions, Tao
from gcut.methods.genetic.settings import GenCut, ColourGenCut
from gcut.methods.baselines.settings import Threshold, KMeans, MeanShift, Felzenszwalb
from gcut.methods.spectral.settings import MinCut, Isoperimetric
from gcut.methods.seeded.settings import RandomWalker, BiasedNcut
from gcut.methods.seeded.settings import RegionGrowing, Snake

from gcut.types.errors import OptionError
from gcut.types.image import Image
from gcut.types.method import Method

METHODS: dict[str, type[Method]] = {
    imported.name: imported
    for imported in list(globals().values())
    if isinstance(imported, type) and issubclass(imported, Method) and imported is not Method
}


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


def check_use_on(method: Method, image: Image) -> None:
    if image.is_volume and not method.takes_volumes:
        able = ", ".join(name for name, other in METHODS.items() if other.takes_volumes)
        raise OptionError(f"{method.name} cannot segment a volume: choose from {able}")
