"""Wyoming's addresses, tcp://HOST:PORT and unix://PATH, as asyncio streams.

The library's own server would delete any file at a socket's path, and its client cannot pass on a half-close.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from tractd import system
from tractd.errors import TractdError

type Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


class Address(NamedTuple):
    host: str = ""
    port: int = 0
    path: Path | None = None

    @classmethod
    def parse(cls, uri: str) -> Self:
        if uri.startswith("unix:///"):
            return cls(path=Path(uri.removeprefix("unix://")))
        with suppress(ValueError):
            parts = urlsplit(uri)
            if parts.scheme == "tcp" and parts.hostname and parts.port:
                return cls(parts.hostname, parts.port)
        raise TractdError(f"{uri!r} is no Wyoming address; give tcp://HOST:PORT or unix:///PATH")

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"unix://{self.path}" if self.path else f"tcp://{host}:{self.port}"

    async def connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        if self.path:
            return await asyncio.open_unix_connection(self.path)
        return await asyncio.open_connection(self.host, self.port)

    @asynccontextmanager
    async def listening(self, handler: Handler) -> AsyncIterator[None]:
        if self.path and system.is_listening(self.path):
            raise TractdError(f"another program is already listening on {self}; stop it first")
        try:
            if self.path:
                server = await asyncio.start_unix_server(handler, self.path)
            else:
                server = await asyncio.start_server(handler, self.host, self.port)
        except OSError as error:
            raise TractdError(f"cannot listen on {self}: {reason(error)}; choose another address") from error
        try:
            yield
        finally:
            server.close()
            if self.path:
                self.path.unlink(missing_ok=True)


def reason(error: OSError) -> str:
    """In the system's words, without the addresses that asyncio adds."""
    if error.errno and error.errno > 0:
        return os.strerror(error.errno)
    return error.strerror or str(error) or "no answer"
