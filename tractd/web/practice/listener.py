"""Cuts the daemon's audio into tries for the page, and keeps the daemon from learning from them."""

import logging
import threading
import time
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Protocol

from tractd.config.settings import Settings
from tractd.config.sockets import DaemonSockets
from tractd.daemon.inputs import InputLostError
from tractd.daemon.inputs.tap import tapped_audio
from tractd.dsp.frames import RATE
from tractd.errors import TractdError
from tractd.protocol.control import Control

if TYPE_CHECKING:
    from tractd.practice.tries import Try

# The hold lapses by itself if this process dies. It is renewed sooner than a restarted daemon can hear a turn out.
HOLD_SECONDS, RENEW_SECONDS = 6.0, 0.5
NEEDLE_SAMPLES = RATE // 15  # between two readings of the gauges
NEEDLE_FRAMES = 30  # that a reading covers
RETRY_SECONDS = 0.5

log = logging.getLogger(__name__)


class Receiver(Protocol):
    """Called from the listener's thread."""

    def prepare(self) -> None:
        """Load whatever a verdict needs."""

    def set_listening(self, listening: bool, problem: str | None = None) -> None: ...

    def show_needle(self, latest: Try | None) -> None:
        """The end of a try that is under way, or None once it is over."""

    def receive(self, attempt: Try, origin: float) -> None:
        """`origin` is the Unix time of the stream's start."""


class Listener:
    """Listens until `stop`, through any restart of the daemon."""

    def __init__(self, settings: Settings, receiver: Receiver) -> None:
        self._settings, self._receiver = settings, receiver
        self._stopped = threading.Event()
        self._speaking = self._skipping = False
        self._hold()
        for work in (self._keep_holding, self._keep_listening):
            threading.Thread(target=work, daemon=True).start()

    def stop(self) -> None:
        """Returns at once. The receiver may still get a call that was under way."""
        self._stopped.set()

    def skip_open_try(self) -> None:
        """Pass on nothing of a try that is under way."""
        self._skipping = self._speaking

    def _hold(self) -> None:
        with suppress(TractdError):  # a daemon that is not running learns nothing
            Control(self._settings).hold_learning(HOLD_SECONDS)

    def _keep_holding(self) -> None:
        while not self._stopped.wait(RENEW_SECONDS):
            self._hold()

    def _keep_listening(self) -> None:
        while not self._stopped.is_set():
            problem = None
            try:
                if (sockets := DaemonSockets(self._settings)).daemon_is_running():
                    self._receiver.prepare()
                    self._listen(sockets)
            except InputLostError:  # the daemon's status says why
                pass
            except TractdError as error:
                problem = str(error)
            except Exception:  # the learner must not be left talking to nothing
                log.exception("judging a try failed")
                problem = "something went wrong; the terminal that runs tractd says what"
            if not self._stopped.is_set():
                self._receiver.set_listening(False, problem)
            self._stopped.wait(RETRY_SECONDS)

    def _listen(self, sockets: DaemonSockets) -> None:
        from tractd.practice.tries import TryCutter  # loads the front end

        cutter, next_needle = TryCutter(), 0
        self._speaking = self._skipping = False
        with closing(tapped_audio(sockets)) as audio:
            for block in audio:
                if self._stopped.is_set():
                    return
                if not cutter.sample_count:
                    self._receiver.set_listening(True)
                origin = time.time() - (cutter.sample_count + len(block)) / RATE
                ended = cutter.push(block)
                if ended or cutter.sample_count >= next_needle:
                    next_needle = cutter.sample_count + NEEDLE_SAMPLES
                    latest = None if ended else cutter.latest(NEEDLE_FRAMES)
                    if latest or self._speaking:
                        self._receiver.show_needle(None if self._skipping else latest)
                    self._speaking = latest is not None
                for attempt in ended:
                    if not self._skipping:
                        self._receiver.receive(attempt, origin)
                    self._skipping = False
