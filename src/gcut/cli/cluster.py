"""The connection to a Dask cluster that `--scheduler` asks for."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from gcut.cli.terminal import note
from gcut.types.errors import GcutError, OptionError
from gcut.types.extras import require_extra

_SECONDS_TO_ANSWER = 5


@contextmanager
def connected_to(address: str | None) -> Iterator[None]:
    """Send the Dask work inside to the scheduler at `address`, if there is one."""
    if address is None:
        yield
        return
    require_extra("dask", "--scheduler", GcutError)
    import asyncio

    from dask import config
    from distributed import Client
    from distributed.comm.addressing import get_address_host_port

    try:
        get_address_host_port(address)
    except (ValueError, NotImplementedError):
        raise OptionError(
            f"--scheduler must be an address such as tcp://HOST:8786, not {address!r}"
        ) from None
    if not asyncio.run(_is_scheduler(address)):
        raise GcutError(f"no Dask scheduler answers at {address}")
    # The table's tasks carry the compressed labels, and a user can do nothing about their size.
    any_size = {"distributed.admin.large-graph-warning-threshold": "1 PB"}
    with config.set(any_size), Client(address) as client:
        if not client.nthreads():
            note(f"Waiting for a worker to join {address}.")
            client.wait_for_workers(1)
        yield


async def _is_scheduler(address: str) -> bool:
    """A client would wait for ever on a port that is open but silent, as a dashboard's is."""
    import asyncio

    from distributed import Security, rpc

    logging.getLogger("distributed.comm").setLevel(logging.ERROR)  # It warns of a dropped attempt.
    tls = Security().get_connection_args("client")
    try:
        async with asyncio.timeout(_SECONDS_TO_ANSWER), rpc(address, connection_args=tls) as peer:
            return bool((await peer.identity())["type"] == "Scheduler")
    except Exception:  # Another kind of server may answer with anything.
        return False
