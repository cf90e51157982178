"""The proxy's server: accepts clients, and keeps the people in step with the store meanwhile."""

import asyncio
import logging
import signal
from contextlib import closing, suppress

from wyoming.error import Error
from wyoming.event import async_write_event

from tractd import system
from tractd.bridges.wyoming.addresses import Address
from tractd.bridges.wyoming.connection import Connection, ProxyError
from tractd.bridges.wyoming.identification import Household
from tractd.bridges.wyoming.transcripts import Labelling
from tractd.config.settings import Settings
from tractd.config.sockets import is_loopback
from tractd.dsp.conditioner import Conditioner
from tractd.dsp.frontend import FrontEnd
from tractd.errors import TractdError

MOST_CONNECTIONS = 32
CLOSING_SECONDS = 20.0  # for a client to finish sending its command
STORE_POLL_SECONDS = 2.0  # a command looks too, but should seldom have to wait for someone to be read

log = logging.getLogger("tractd")


class Proxy:
    def __init__(self, settings: Settings, labelling: Labelling, recogniser: Address) -> None:
        self._household, self._labelling, self._recogniser = Household(settings), labelling, recogniser
        self._connections = 0
        self._store_problem: str | None = None
        Conditioner(48000, 2), FrontEnd()  # load all the machine code now, not at the first command
        self.follow_store()

    async def serve(self, reader: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        """Serve one client to its end."""
        with closing(client), suppress(OSError, asyncio.CancelledError):  # the client has gone, or the proxy is ending
            error = await self._pass_through(reader, client)
            async with asyncio.timeout(CLOSING_SECONDS):
                if error:
                    log.warning("%s", error)
                    await async_write_event(Error(f"tractd: {error}", error.code).event(), client)
                client.write_eof()
                # Home Assistant reads only after it has sent all its audio. Closing sooner would discard the answer.
                while await reader.read(2**16):
                    pass

    async def _pass_through(self, reader: asyncio.StreamReader, client: asyncio.StreamWriter) -> ProxyError | None:
        if self._connections == MOST_CONNECTIONS:
            return ProxyError("busy", f"there are already {MOST_CONNECTIONS} connections")
        self._connections += 1
        try:
            await Connection(self._household, self._labelling, self._recogniser).serve(reader, client)
        except ProxyError as error:
            return error
        finally:
            self._connections -= 1
        return None

    def follow_store(self) -> None:
        problem = None
        try:
            self._household.people()
        except TractdError as error:
            problem = str(error)
        if problem and problem != self._store_problem:
            log.warning("nobody is named: %s", problem)
        self._store_problem = problem


async def run(settings: Settings, labelling: Labelling, address: Address, recogniser: Address) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    if address == recogniser:
        raise TractdError(f"the proxy and the recogniser cannot both be at {address}; change --uri or --asr")
    proxy, stop = Proxy(settings, labelling, recogniser), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with address.listening(proxy.serve):
        log.info("listening on %s, for the recogniser at %s", address, recogniser)
        if not (address.path or is_loopback(address.host)):
            log.warning("Wyoming has no authentication: whoever reaches this port can ask whose voice a recording is")
        system.notify("READY=1")
        while not stop.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), STORE_POLL_SECONDS)
            await asyncio.to_thread(proxy.follow_store)
