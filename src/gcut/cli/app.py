"""The commands, and how their errors reach the user."""

from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, Parameter

from gcut import __version__
from gcut.batch.causes import describe
from gcut.cli.compare import compare
from gcut.cli.demo import demo
from gcut.cli.evaluate import evaluate
from gcut.cli.methods import methods
from gcut.cli.segment import pick, segment
from gcut.cli.terminal import complain
from gcut.cli.track import track
from gcut.cli.train import train
from gcut.types.errors import OptionError

app = App(
    name="gcut",
    version=__version__,
    help="Split images into their natural regions, with nothing to tune.",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_int_as_exit_code_else_zero",
    exit_on_error=False,
    print_error=False,
)
_COMMANDS: tuple[Callable[..., int | None], ...] = (
    segment,
    pick,
    train,
    track,
    compare,
    evaluate,
    methods,
    demo,
)
for order, command in enumerate(_COMMANDS):
    app.command(command, sort_key=order)


def run(arguments: Sequence[str]) -> int:
    """Run a command line. The status is 2 for an impossible option and 1 for any other failure."""
    try:
        status: int = app(arguments)
    except CycloptsError as error:
        error.verbose = False
        complain(" ".join(str(error).split()))
        return 2
    except BrokenPipeError:
        return 1
    except Exception as error:
        complain(describe(error))
        return 2 if isinstance(error, OptionError) else 1
    return status
