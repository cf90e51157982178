import re
import signal
import subprocess
import sys
from pathlib import Path

import msgspec

from tests.harness import PATIENCE, RATE, line
from tractd.client import Articulation, Attached, Client, Detached, Features, Gap
from tractd.protocol import messages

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
