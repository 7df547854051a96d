from . import methods as methods
from . import metrics as metrics
from .io.outputs import write as write
from .io.reading import read as read
from .io.saved import load as load
from .pipeline import segment as segment
from .segmentation import Segmentation as Segmentation
from .spectral import Spectrum as Spectrum
from .spectral import cut_graph as cut_graph
from .spectral import spectrum as spectrum
from .tracking.run import track as track
from .tracking.series import Series as Series
from .training.entry import train as train
from .types.errors import GcutError as GcutError
from .types.errors import InputError as InputError
from .types.errors import OptionError as OptionError
from .types.errors import OutputError as OutputError
from .types.image import Image as Image
from .types.model import Model as Model

__version__: str
