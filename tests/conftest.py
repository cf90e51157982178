import compileall
import contextlib
import ctypes.util
import importlib.util
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tractd.system import SINGLE_THREADED

os.environ.update(SINGLE_THREADED)


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*programs): skip unless these are installed (or: root, portaudio, torch)")


def pytest_sessionstart(session):
    """Compile once, before the workers of pytest-xdist would each do so."""
    if not hasattr(session.config, "workerinput") and session.config.getoption("numprocesses", None):
        from tractd import demo

        compileall.compile_dir(Path(demo.__file__).parents[1], quiet=1)  # even under PYTHONDONTWRITEBYTECODE
        with sandbox() as box:
            box.run("enroll", "--from", demo.VOICES)
            box.run("analyze", demo.CONVERSATION, "--out", "out")


def pytest_runtest_setup(item):
    checks = {
        "root": lambda: os.geteuid() == 0,
        "portaudio": lambda: ctypes.util.find_library("portaudio"),
        "torch": lambda: importlib.util.find_spec("torch"),
    }
    for need in (need for marker in item.iter_markers("needs") for need in marker.args):
        if not (checks[need]() if need in checks else shutil.which(need)):
            pytest.skip(f"needs {need}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is meant to be installed, a skipped test is a failed one."""
    report = yield
    if report.skipped and os.environ.get("FORBID_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped, with FORBID_SKIPS set: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def speech_data():
    if "SPEECH_DATA" not in os.environ:
        pytest.skip("SPEECH_DATA is not set")
    return Path(os.environ["SPEECH_DATA"]).resolve()


@pytest.fixture(scope="session")
def embedder_file():
    if "TEST_EMBEDDER" not in os.environ:
        pytest.skip("TEST_EMBEDDER is not set to a CAM++ file")
    return Path(os.environ["TEST_EMBEDDER"]).resolve()


@contextlib.contextmanager
def sandbox():
    from tests.harness import Sandbox

    # pytest's own folders are too deep for a socket's path.
    with tempfile.TemporaryDirectory(prefix="td-") as folder, contextlib.closing(Sandbox(folder)) as box:
        yield box


@pytest.fixture(scope="session")
def demo_store():
    """The bytes of a store with the demo's two voices."""
    from tractd import demo

    with sandbox() as box:
        box.run("enroll", "--from", demo.VOICES)
        return box.store.read_bytes()


@pytest.fixture
def box(monkeypatch, demo_store):
    """An empty sandbox, which code in this process uses too."""
    with sandbox() as box:
        for name in [name for name in os.environ if name.startswith("TRACTD_")]:
            monkeypatch.delenv(name)
        for name, value in box.variables.items():
            monkeypatch.setenv(name, value)
        yield box


@pytest.fixture
def home(box, demo_store):
    """A sandbox in which Linda and John are enrolled."""
    box.store.parent.mkdir()
    box.store.write_bytes(demo_store)
    return box
