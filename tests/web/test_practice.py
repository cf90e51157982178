"""The page's practice requests, against a real daemon and without a browser."""

import io
import threading
from contextlib import closing

import numpy as np
import pytest
import soundfile

from tests.harness import RATE, line, wait_until
from tests.practice.sounds import held, hiss, in_turn
from tractd.config.settings import load_settings
from tractd.errors import TractdError
from tractd.profiles.commit import commit
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Forget, Rename
from tractd.protocol.control import Control
from tractd.web.practice import recent_tries
from tractd.web.practice.handlers import PracticeHandlers
from tractd.web.practice.requests import ChooseTarget, Csv, DropTarget, DropTry, KeepAudio, KeepTry, Progress, Replay

QUIET = in_turn(pause=1)


class Page:
    def __init__(self):
        self.sent = []
        self.handlers = PracticeHandlers(load_settings(), self.sent.append)
        self.do, self.close = self.handlers.do, self.handlers.close

    def of(self, *topics):
        return [message for message in self.sent if message["topic"] in topics]

    @property
    def state(self):
        return self.of("practice")[-1]

    def say(self, daemon, sound):
        """The answer to one try."""
        wait_until(lambda: daemon.feed(QUIET[:800]) or self.state["listening"])
        before = len(self.of("try", "ignored"))
        daemon.feed(in_turn(sound))
        return wait_until(lambda: self.of("try", "ignored")[before:])[0]


@pytest.fixture
def page(home):
    """A closed page's threads may still be reading the store, so they are awaited before its folder goes."""
    before = set(threading.enumerate())
    with closing(Page()) as page:
        yield page
    for thread in set(threading.enumerate()) - before:
        if "_keep_" in thread.name or "_follow_person" in thread.name:
            thread.join(30)


def test_a_session_from_the_first_try_to_forgetting(home, page, monkeypatch):
    daemon, store, settings = home.daemon(), Store(home.store), load_settings()
    daemon.feed(QUIET)
    daemon.heard.wait_for("status", adapt=True)
    page.do(ChooseTarget("IY"))
    status = Control(settings).status()
    assert (status.adapt, status.paused) == (False, False)

    assert page.say(daemon, held("AA"))["verdict"] == "miss"
    assert page.say(daemon, held("IY"))["verdict"] == "match"
    wait_until(lambda: page.state["session"] == {"tries": 2, "matches": 1, "unsure": 0})
    assert [message["active"] for message in page.of("gauges")][-2:] == [True, False]
    assert page.do(Csv(None, "session")).count("\n") == 3
    assert store.tries("Linda") == []

    assert page.do(ChooseTarget("IY", "linda"))["session"]["tries"] == 0
    assert page.say(daemon, line(1)[: RATE // 2])["reason"] == "That didn't sound like Linda."
    hers = page.say(daemon, line(0)[: RATE // 2])
    [week] = wait_until(lambda: page.do(Progress("Linda")))
    assert (week["target"], week["tries"], store.kept_sounds("Linda")) == ("IY", 1, [])

    page.do(KeepAudio(hers["id"]))
    key = page.do(KeepTry(hers["id"], "best"))["key"]
    with pytest.raises(TractdError, match="already a target"):
        page.do(KeepTry(hers["id"], "best"))
    page.do(ChooseTarget(key, "Linda"))
    assert page.say(daemon, line(0)[: RATE // 2])["verdict"] == "match"
    dropped = page.say(daemon, line(0)[: RATE // 2])["id"]
    page.do(DropTry(dropped))
    assert (page.state["session"]["tries"], len(store.tries("Linda"))) == (1, 2)
    with pytest.raises(TractdError, match="no longer in memory"):
        page.do(KeepAudio(dropped))
    assert [target.flac for target in store.own_targets("Linda")] == [None]

    monkeypatch.setattr(recent_tries, "ECHO_SECONDS", 3600)
    replay = page.do(Replay(kept=page.state["kept"][0]["id"]))
    sound = soundfile.read(io.BytesIO(replay["wav"]))[0]
    assert abs(len(sound) / RATE - len(replay["moments"]) / 100) < 0.03
    assert np.ptp([frame["params"]["jaw"] for frame in replay["moments"]]) > 0.1
    needles = len(page.of("gauges"))
    daemon.play(in_turn(sound))
    wait_until(lambda: len(page.of("gauges")) > needles + 2)
    assert not any(message["active"] for message in page.of("gauges")[needles:])

    commit(settings, Rename("Linda", "Lin"))
    wait_until(lambda: page.state["person"] == "Lin")
    assert (page.state["target"], len(store.tries("Lin"))) == (key, 2)
    commit(settings, Forget("Lin"))
    wait_until(lambda: page.state["person"] is None)
    assert (page.state["target"], page.state["own_targets"], page.state["kept"]) == (None, [], [])
    with pytest.raises(TractdError, match="no longer in memory"):
        page.do(Replay(attempt=hers["id"]))


def test_a_try_that_was_begun_for_one_target_is_not_judged_against_the_next(home, page):
    daemon, sound = home.daemon(), held("IY", seconds=1)
    page.do(ChooseTarget("IY"))
    wait_until(lambda: daemon.feed(QUIET[:800]) or page.state["listening"])
    daemon.feed(sound[: RATE // 2])
    wait_until(lambda: page.of("gauges"))
    page.do(ChooseTarget("AA"))
    daemon.feed(np.r_[sound[RATE // 2 :], QUIET])
    assert page.say(daemon, held("AA"))["verdict"] == "match"
    assert page.say(daemon, hiss(5800))["topic"] == "ignored"
    assert page.state["session"] == {"tries": 1, "matches": 1, "unsure": 0}


def test_only_one_page_listens(page):
    page.do(ChooseTarget("R", "Linda"))
    with closing(Page()) as second:
        second.do(ChooseTarget("R", "Linda"))
        assert (page.state["target"], second.state["target"]) == (None, "R")


@pytest.mark.parametrize(
    "asked",
    [
        ChooseTarget("XX"),
        ChooseTarget("R", "Nobody"),
        KeepTry(7, "x"),
        KeepAudio(7),
        Replay(),
        Replay(kept=1),
        Progress("Nobody"),
    ],
)
def test_a_request_for_what_is_not_there_is_refused_and_changes_nothing(page, asked):
    page.do(DropTarget("own:none"))
    before = page.state
    with pytest.raises(TractdError):
        page.do(asked)
    assert page.state == before
