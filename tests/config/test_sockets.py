"""Finding a store's one daemon, from callers whose runtime folder is not the daemon's."""

import contextlib
import shutil
import threading

import pytest
import zmq

from tests.harness import PATIENCE
from tractd.config.settings import load_settings
from tractd.config.sockets import DaemonSockets, is_served, serving, without_daemon
from tractd.errors import TractdError
from tractd.protocol import control


@pytest.fixture
def served(box, monkeypatch):
    """The sockets of a daemon that listens, after which this process has another runtime folder."""
    with serving(load_settings()) as sockets, zmq.Context.instance().socket(zmq.ROUTER) as listener:
        listener.bind(sockets.control)
        (box.path / "other").mkdir()
        monkeypatch.setenv("XDG_RUNTIME_DIR", str(box.path / "other"))
        yield sockets


def test_it_is_found_by_any_path_to_its_store_and_no_second_starts(box, served):
    (box.path / "link").symlink_to(box.store.parent)
    for settings in (load_settings(), load_settings(state_dir=box.path / "link")):
        assert DaemonSockets(settings).control == served.control
        with without_daemon(settings) as alone:
            assert not alone
        with pytest.raises(TractdError, match="already running"), serving(settings):
            pass


def test_a_copy_of_the_store_is_not_taken_for_it(box, served):
    copy = load_settings(state_dir=shutil.copytree(box.store.parent, box.path / "copy"))
    with without_daemon(copy) as alone:
        assert alone
    assert DaemonSockets(copy).control != served.control


def test_one_that_cannot_be_reached_still_holds_its_store(served, monkeypatch):
    monkeypatch.setattr(control, "ANSWER_SECONDS", 0)
    shutil.rmtree(served.folder)
    with without_daemon(load_settings()) as alone:
        assert not alone
    with pytest.raises(TractdError, match="cannot be reached"):
        control.Control(load_settings()).status()


def test_a_daemon_starts_only_when_a_direct_write_is_over(box):
    settings = load_settings()
    with contextlib.ExitStack() as stack:
        daemon = threading.Thread(target=stack.enter_context, args=[serving(settings)])
        with without_daemon(settings) as alone:
            daemon.start()
            daemon.join(0.2)
            assert alone
            assert not is_served(settings)
        daemon.join(PATIENCE)
        assert is_served(settings)
    assert not is_served(settings)
    assert not any(box.store.parent.iterdir())
