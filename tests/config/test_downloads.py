"""Downloads from a mock of the hub on the loopback interface."""

import hashlib
import io
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from typer.testing import CliRunner

from tractd.cli.app import app
from tractd.cli.models import offer_embedder
from tractd.config import downloads
from tractd.config.settings import downloaded_embedder, load_settings
from tractd.errors import TractdError

CONTENT = random.Random(0).randbytes(1_000_000)
PINNED = downloads.EMBEDDER._replace(size_bytes=len(CONTENT), sha256=hashlib.sha256(CONTENT).hexdigest())


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        hub.requests.append((self.command, self.path, self.headers))
        first = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        self.send_response(hub.refusal or (206 if first else 200))
        self.send_header("X-Repo-Commit", PINNED.revision)
        self.send_header("ETag", PINNED.sha256)
        self.send_header("Content-Length", str(len(hub.content) - first))
        self.send_header("Content-Range", f"bytes {first}-{len(hub.content) - 1}/{len(hub.content)}")
        self.end_headers()
        return hub.content[first:]

    def do_GET(self):
        breaks = self.server.breaks
        self.wfile.write(self.do_HEAD()[: breaks.pop() if breaks else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(box, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")  # as `download` does before its own import
    monkeypatch.setenv("HF_TOKEN", "hf_not_to_be_sent")
    from huggingface_hub import constants

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.content, server.refusal, server.breaks, server.requests = CONTENT, None, [], []
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(downloads, "EMBEDDER", PINNED)
        monkeypatch.setattr("time.sleep", lambda _: None)  # between the library's retries
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def tractd(*arguments):
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 0, result.output
    return result.output


def test_get_list_and_remove(hub):
    assert "absent" in tractd("models")
    assert hub.requests == []
    tractd("models", "get")
    assert load_settings().embedder_path.read_bytes() == CONTENT
    assert list(downloaded_embedder().parent.iterdir()) == [downloaded_embedder()]
    assert str(downloaded_embedder()) in tractd("models")
    assert {path for _, path, _ in hub.requests} == {f"/{PINNED.repository}/resolve/{PINNED.revision}/{PINNED.name}"}
    assert not any("Authorization" in headers for _, _, headers in hub.requests)
    tractd("models", "remove")
    assert load_settings().embedder_path is None
    assert "nothing to remove" in tractd("models", "remove")


def test_a_whole_file_is_kept_and_a_cut_one_is_replaced(hub):
    tractd("models", "get")
    hub.requests.clear()
    tractd("models", "get")
    assert hub.requests == []
    downloaded_embedder().write_bytes(CONTENT[:1000])
    tractd("models", "get")
    assert downloaded_embedder().read_bytes() == CONTENT


def test_a_broken_connection_is_resumed(hub):
    hub.breaks, shares = [600_000], []
    downloads.download(PINNED, downloaded_embedder(), shares.append)
    assert downloaded_embedder().read_bytes() == CONTENT
    assert hub.requests[-1][2]["Range"] == f"bytes={2 * downloads.CHUNK_BYTES}-"
    assert shares == sorted(shares)
    assert shares[0] < 0.5 < shares[-1] == 1


@pytest.mark.parametrize(
    ("content", "refusal", "words"),
    [
        (CONTENT[::-1], None, "SHA-256 differs"),
        (CONTENT[:-1], None, "SHA-256 differs"),
        (2 * CONTENT, None, "larger than the model"),
        (CONTENT, 401, "does not have it .HTTP 401"),
        (CONTENT, 403, f"refused .HTTP 403.; .*proxy or firewall, or fetch https://.*/{PINNED.name} elsewhere"),
        (CONTENT, 404, "does not have it .HTTP 404"),
        (CONTENT, 503, "busy or down .HTTP 503.; try again later"),
    ],
    ids=["other bytes", "cut", "longer", "no repository", "forbidden", "no file", "down"],
)
def test_a_failure_is_one_line_and_leaves_nothing(hub, content, refusal, words):
    hub.content, hub.refusal = content, refusal
    with pytest.raises(TractdError, match=words) as caught:
        downloads.download(PINNED, downloaded_embedder(), lambda _: None)
    assert "\n" not in str(caught.value)
    assert list(downloaded_embedder().parent.iterdir()) == []


def test_no_connection_is_one_line_too(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(TractdError, match="Connection refused; check the connection"):
        downloads.download(PINNED, downloaded_embedder(), lambda _: None)


def test_the_setting_beats_the_download(hub, box):
    box.configure('embedder = "Off"')
    assert "not used" in tractd("models", "get")
    assert load_settings().embedder_path is None
    box.configure('embedder = "mine.onnx"')
    assert load_settings().embedder_path == box.config.parent / "mine.onnx"


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("answer", "refusal", "kept"), [("y", None, True), ("", None, False), ("y", 404, False)])
def test_the_offer_downloads_only_on_a_yes_and_never_stops_an_enrolment(hub, monkeypatch, answer, refusal, kept):
    hub.refusal, screen = refusal, Terminal()
    monkeypatch.setattr("sys.stdin", Terminal(answer + "\n"))
    monkeypatch.setattr("sys.stderr", screen)
    offer_embedder(load_settings())
    assert "huggingface.co" in screen.getvalue()
    assert (downloaded_embedder().exists(), bool(hub.requests)) == (kept, answer == "y")
