"""The page's server, seen by a plain HTTP client."""

import asyncio
import contextlib
import json
import socket
import subprocess
import sys

import aiohttp
import psutil
import pytest
import zmq
from yarl import URL

from tests.harness import PATIENCE
from tractd.config.settings import load_settings
from tractd.config.sockets import DaemonSockets
from tractd.errors import TractdError
from tractd.web import relay, server


def serve(scenario, port=0):
    async def run():
        async with (
            asyncio.timeout(PATIENCE),
            server.serving(load_settings(), port) as address,
            aiohttp.ClientSession() as http,
        ):
            await scenario(http, URL(address))

    asyncio.run(run())


def connect(http, address):
    return http.ws_connect(address / "live", origin=str(address.origin()))


async def receive(live, topic):
    """The messages of that topic in the next array that has any."""
    while not (found := [message for message in await live.receive_json() if message["topic"] == topic]):
        pass
    return found


async def ask(live, **request):
    await live.send_json({"id": 7, "request": request})
    [reply] = await receive(live, "reply")
    return reply


def test_nothing_is_served_without_the_token_or_to_another_host_or_origin(box):
    async def scenario(http, address):
        async def status(url, **headers):
            async with http.get(url, headers=headers, allow_redirects=False) as response:
                assert response.headers["Referrer-Policy"] == "no-referrer"
                assert "default-src 'self'" in response.headers["Content-Security-Policy"]
                assert "Set-Cookie" not in response.headers
                return response.status

        token = address.parts[1]
        assert len(token) >= 32
        for name in ("", "main.js", "model.json"):
            assert await status(address / name) == 200
            assert await status(address / name, Host=f"localhost:{address.port}") == 200
            assert await status(address / name, Host=f"other.example:{address.port}") == 403
            assert await status(address / name, Origin="http://other.example") == 403
            for start in ("", f"/{token[:-1]}", f"/{token}x", f"/{token.swapcase()}", "/é"):
                assert await status(address.with_path(f"{start}/{name}")) == 403
        for climb in ("../server.py", "%2e%2e/server.py", "styles/"):
            assert await status(URL(f"{address}{climb}", encoded=True)) in (403, 404)

        own, neighbour = address.origin(), address.origin().with_port(address.port - 1)
        for url, origin in [(own, own), (address, None), (address, "null"), (address, neighbour)]:
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                await http.ws_connect(url / "live", origin=origin and str(origin))

    serve(scenario)


def test_it_listens_on_loopback_alone_with_a_new_token_each_time(box):
    tokens = set()

    async def scenario(_, address):
        listening = [c.laddr for c in psutil.Process().net_connections() if c.status == psutil.CONN_LISTEN]
        assert [ip for ip, port in listening if port == address.port] == ["127.0.0.1"]
        tokens.add(address.path)

    serve(scenario)
    serve(scenario)
    assert len(tokens) == 2


def test_a_taken_port_is_refused(box):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(TractdError, match="another --port"):
        serve(None, taken.getsockname()[1])


def test_people_are_managed_with_no_daemon_and_bad_requests_are_refused(home):
    async def scenario(http, address):
        async with connect(http, address) as live:
            assert "error" not in await ask(live, type="Rename", name="John", new_name="Jo")
            assert "nobody called" in (await ask(live, type="Forget", name="John"))["error"]
            assert "control character" in (await ask(live, type="RecordEnrolment", name="a\nb"))["error"]
            assert "not running" in (await ask(live, type="Override", adapt=False))["error"]
            assert (
                "calibrate again" in (await ask(live, type="Calibrate", name="Jo", token="", prompts=["ee"]))["error"]
            )
            assert "record again" in (await ask(live, type="Enrol", name="Jo"))["error"]
            assert "does not know" in (await ask(live, type="Rename", name="Jo", new_name="Someone else"))["error"]
            assert "malformed" in (await ask(live, type="Learn", stage="mapper", by_token={}))["error"]
            for text in ("{", "[" * 5000, '{"id": 1, "request": {"type": "Forget", "name": 5}}'):
                await live.send_str(text)
                assert "malformed" in (await receive(live, "reply"))[0]["error"]
        async with connect(http, address) as live:
            [found] = await receive(live, "people")
            assert [person["name"] for person in found["people"]] == ["Jo", "Linda"]

    serve(scenario)


def test_a_damaged_store_is_reported(home):
    async def scenario(http, address):
        async with connect(http, address) as live:
            assert "damaged" in (await receive(live, "people"))[0]["error"]

    home.store.write_bytes(b"not a database" * 100)
    serve(scenario)


def test_browsers_and_the_size_of_requests_are_limited(box):
    async def scenario(http, address):
        async with contextlib.AsyncExitStack() as stack:
            pages = [await stack.enter_async_context(connect(http, address)) for _ in range(server.MOST_BROWSERS)]
            with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
                await connect(http, address)
            with contextlib.suppress(ConnectionError):
                await pages[0].send_str(" " * (server.MOST_REQUEST_BYTES + 1))
            assert not [message async for message in pages[0] if '"reply"' in str(message.data)]
            assert "error" not in await ask(pages[1], type="Cancel")

    serve(scenario)


def test_a_slow_browser_skips_to_the_present_and_holds_up_no_other(box):
    last = 4 * relay.QUEUED_MESSAGES

    async def scenario(http, address):
        def publish(frame):
            daemon.send_multipart([b"features", json.dumps({"topic": "features", "frame": frame}).encode()])

        async def frames(live):
            await live.send_str("")
            return [message["frame"] for message in await receive(live, "features")]

        async with connect(http, address) as slow, connect(http, address) as quick:
            for live in (slow, quick):
                await receive(live, "people")
                while daemon.recv() != b"\1features":
                    pass
            publish(0)
            assert await frames(quick) == [0] == [message["frame"] for message in await receive(slow, "features")]
            for frame in range(1, last + 1):
                publish(frame)
            while last not in await frames(quick):
                pass
            caught = await frames(slow)
            assert caught == list(range(caught[0], caught[0] + relay.QUEUED_MESSAGES))
            assert caught[0] > 1
            while last not in caught:  # its own subscription may have been a batch behind the quick one's
                caught += await frames(slow)
            assert caught[-relay.QUEUED_MESSAGES :] == list(range(last + 1))[-relay.QUEUED_MESSAGES :]

    with zmq.Context.instance().socket(zmq.XPUB) as daemon:
        daemon.linger, daemon.sndhwm, daemon.rcvtimeo, daemon.xpub_verbose = 0, 0, 1000 * PATIENCE, True
        daemon.bind(DaemonSockets(load_settings()).stream)
        serve(scenario)


def test_the_server_loads_no_compiler_until_someone_practises_or_records(box):
    code = (
        "import sys; from tractd.config.settings import load_settings; from tractd.web import launch, server;"
        "server.Site(load_settings()); print(*{'llvmlite', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
