"""One browser's practice: who is practising which sound, and whether the page is listening for it.

The judge loads the front end, so it is imported only once there is something to listen for.
"""

import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar

from tractd.config.settings import Settings
from tractd.errors import TractdError
from tractd.practice.record import Record
from tractd.practice.targets import Target
from tractd.web.practice import messages
from tractd.web.practice.listener import Listener
from tractd.web.practice.live_judge import LiveJudge
from tractd.web.practice.recent_tries import RecentTries

if TYPE_CHECKING:
    from tractd.practice.learner import Learner

PEOPLE_SECONDS = 1.0  # between looks at whether the learner was renamed or forgotten


class Session:
    """Hold `lock` for everything but `close` and `stop_other_pages`. `send` is called from any thread."""

    _everyone: ClassVar[weakref.WeakSet[Session]] = weakref.WeakSet()

    def __init__(self, settings: Settings, send: Callable[[dict[str, Any]], None]) -> None:
        self.settings, self.send = settings, send
        self.lock = threading.RLock()
        self.record = Record(settings, None)
        self.recent = RecentTries()
        self.target: Target | None = None
        self.listen = False  # even with no target
        self.listener: Listener | None = None
        self.listening, self.problem = False, ""
        self._learner: Learner | None = None
        self._closed = threading.Event()
        self._everyone.add(self)
        threading.Thread(target=self._follow_person, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        with self.lock:
            self.aim(None, listen=False)

    def aim(self, target: Target | None, listen: bool) -> None:
        self.target, self.listen, self.problem = target, listen, ""
        wanted = target is not None or listen
        if self.listener is None:
            self.listener = Listener(self.settings, LiveJudge(self)) if wanted else None
        elif wanted:
            self.listener.skip_open_try()  # it was meant for the target before
        else:
            self.listener.stop()
            self.listener, self.listening = None, False

    def choose(self, person: str | None) -> None:
        """Nothing of one learner passes to the next."""
        self.record, self._learner = Record(self.settings, person), None
        self.recent.clear()
        if self.target and self.target.model:
            self.aim(None, self.listen)

    def stop_other_pages(self) -> None:
        """Two pages would count every try twice."""
        for other in list(self._everyone):
            if other is not self and other.settings.store_path == self.settings.store_path:
                with other.lock:
                    if other.listener:
                        other.aim(None, listen=False)
                        other.problem = "practice has moved to another page"
                        other.send_state()

    def refresh_person(self) -> None:
        """Follow a rename, a new enrolment or a reset, and become a guest's if the learner was forgotten."""
        before, now = self.record.entry, self.record.present_entry()
        if before is None or (now and now[:3] == before[:3]):  # the name, the token and the revision
            return
        if now:
            self.record.entry, self._learner = now, None
        else:
            self.choose(None)
        self.send_state()

    def learner(self) -> Learner:
        from tractd.practice.learner import Learner

        self._learner = self._learner or Learner(self.settings, self.record.name)
        return self._learner

    def state(self) -> dict[str, Any]:
        return messages.describe_record(self.record, self.target) | {
            "topic": "practice",
            "target": self.target.key if self.target else None,
            "listen": self.listen,
            "listening": self.listening,
            "problem": self.problem or None,
        }

    def send_state(self) -> None:
        self.send(self.state())

    def _follow_person(self) -> None:
        while not self._closed.wait(PEOPLE_SECONDS):
            with self.lock, suppress(TractdError):  # the list of people shows what is wrong with the store
                self.refresh_person()
