import contextlib
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
import zmq
from zmq.auth.thread import ThreadAuthenticator

from tests.harness import PATIENCE, RATE, line, wait_until
from tractd import client as client_module
from tractd.client import Articulation, Attached, Client, Detached, Features, Gap
from tractd.config.settings import load_settings
from tractd.config.sockets import serving
from tractd.protocol import keys, messages

PROTOCOL = Path(__file__).parents[1] / "docs" / "protocol.md"


def until(events, kind):
    return next(event for event in events if isinstance(event, kind))


def test_it_attaches_reports_a_new_stream_and_notices_the_end(box):
    with Client("articulation") as client:
        events = client.events(2 * PATIENCE)
        daemon = box.daemon().play(line(0))
        assert isinstance(next(events), Attached)
        first = next(events)
        assert isinstance(first, Articulation)
        assert "jaw" in first.params
        daemon.worker("capture").kill()
        assert until(events, Gap) == Gap("articulation", None)
        assert next(events).stream != first.stream
        daemon.finish(signal.SIGTERM)
        until(events, Detached)


def test_a_reader_that_falls_behind_is_told_how_much_it_missed(box):
    with Client("features") as client:
        events = client.events(PATIENCE)
        daemon = box.daemon()
        daemon.feed(line(0)[:RATE])
        last = until(events, Features).frame
        daemon.feed(line(0)[:RATE].repeat(150))
        daemon.heard.wait_for("features", frame=15_000)
        daemon.play(line(0))
        while isinstance(event := next(events), Features):
            last = event.frame
        assert event == Gap("features", next(events).frame - last - 1)


@pytest.fixture
def publisher(monkeypatch):
    """A bare socket in the daemon's place, for a client that loses patience sooner."""
    monkeypatch.setattr(client_module, "SILENCE_SECONDS", 0.5)
    context = zmq.Context()
    yield context.socket(zmq.PUB)
    context.destroy(0)


def hears(client, publisher):
    publisher.send_multipart([b"status", b"{}"])
    return b"{}" in list(client.raw(0.05))


def test_it_finds_a_daemon_that_starts_later_in_another_runtime_folder(box, publisher, monkeypatch):
    with Client() as client, contextlib.ExitStack() as stack:
        with monkeypatch.context() as elsewhere:
            (box.path / "other").mkdir()
            elsewhere.setenv("XDG_RUNTIME_DIR", str(box.path / "other"))
            sockets = stack.enter_context(serving(load_settings()))
        assert sockets.stream != client.endpoint
        publisher.bind(sockets.stream)
        stack.enter_context(publisher.context.socket(zmq.ROUTER)).bind(sockets.control)
        wait_until(lambda: hears(client, publisher))


def test_it_attaches_again_after_its_peer_vanishes_without_closing(publisher):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        endpoint = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
        client = Client(endpoint=endpoint)
        half_open, _ = listener.accept()
    with client, half_open:
        half_open.sendall(b"\xff" + bytes(8) + b"\x7f\x03\x00NULL".ljust(55, b"\0"))  # a publisher's side of ZMTP 3.0
        wait_until(lambda: b"READY" in half_open.recv(4096, socket.MSG_PEEK))
        half_open.sendall(b"\x04\x19\x05READY\x0bSocket-Type\0\0\0\x03PUB" + b"\x01\x06status\x00\x02{}")
        until(client.raw(PATIENCE), Attached)
        publisher.bind(endpoint)
        wait_until(lambda: hears(client, publisher))


def test_it_attaches_once_a_key_that_was_refused_is_allowed(publisher, tmp_path):
    class AllowsLater:
        asked = 0

        def callback(self, _domain, _key):
            self.asked += 1
            return self.asked > 1

    keys.make_key(tmp_path / "key")
    server_key, publisher.curve_secretkey = zmq.curve_keypair()
    publisher.curve_server = True
    authenticator = ThreadAuthenticator(publisher.context)
    authenticator.configure_curve_callback("*", AllowsLater())
    authenticator.start()
    endpoint = f"tcp://127.0.0.1:{publisher.bind_to_random_port('tcp://127.0.0.1')}"
    try:
        with Client(endpoint=endpoint, server_key=server_key.decode(), key_file=tmp_path / "key") as client:
            wait_until(lambda: hears(client, publisher))
    finally:
        authenticator.stop()


def test_subscribing_and_help_need_nothing_that_only_unix_has():
    code = """
import os, signal, socket, sys
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pty", "pwd", "resource", "syslog", "termios", "tty"]))
del os.getuid, signal.SIGHUP, signal.SIGKILL, socket.AF_UNIX
import tractd.cli, tractd.client
tractd.client.Client(endpoint="ipc://nobody").close()
tractd.cli.main()
"""
    done = subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "listen" in done.stdout


def test_importing_it_loads_nothing_heavy():
    code = "import sys, tractd.client; print(*{'numpy', 'scipy', 'sounddevice', 'numba'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout == b"\n"


def test_the_protocol_page_names_every_field_of_real_messages(home):
    sections = dict(re.findall(r"(?s)\n## `?([^\n`]+)`?\n(.*?)(?=\n## |\Z)", PROTOCOL.read_text()))

    def fields(section):
        return {
            name for cell in re.findall(r"(?m)^\| (`.*?) \|", sections[section]) for name in re.findall(r"\w+", cell)
        }

    daemon = home.daemon()
    daemon.feed(line(0))
    daemon.heard.wait_for("status")
    daemon.finish()
    for topic in messages.TOPICS:
        documented = fields("Every message") | fields(topic)
        documented |= fields("Frames") if topic in ("features", "articulation", "speaker") else set()
        assert {frozenset(message) for message in daemon.heard.of(topic)} == {frozenset(documented)}
    shape = daemon.heard.of("articulation")[0]
    assert all(f"`{name}`" in sections["articulation"] for name in [*shape["params"], *shape["measures"]])
    msgspec.convert(daemon.heard.seen, list[messages.AnyMessage])
