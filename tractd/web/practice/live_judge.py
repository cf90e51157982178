"""Judges what the listener hears, records each verdict, and tells the page."""

import time
from typing import TYPE_CHECKING, Any

from tractd.dsp.frames import centre_seconds
from tractd.errors import TractdError
from tractd.practice.targets import TARGETS
from tractd.profiles.practice_records import TryRecord
from tractd.web.practice import messages
from tractd.web.practice.recent_tries import RecentTry

if TYPE_CHECKING:
    from tractd.practice.tries import Try
    from tractd.web.practice.session import Session


class LiveJudge:
    """The listener's `Receiver`. The judge loads the front end, so it is imported only in that thread."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def prepare(self) -> None:
        from tractd.dsp.frontend import FrontEnd

        FrontEnd()  # outside the lock, since the very first start compiles
        with self._session.lock:
            _ = self._session.learner().mouth

    def set_listening(self, listening: bool, problem: str | None = None) -> None:
        session = self._session
        with session.lock:
            if session.listener and (listening, problem or "") != (session.listening, session.problem):
                session.listening, session.problem = listening, problem or ""
                session.send_state()

    def show_needle(self, latest: Try | None) -> None:
        from tractd.practice.judge import judge_sound

        session = self._session
        with session.lock:
            message: dict[str, Any] = {"topic": "gauges", "active": False, "gauges": []}
            if latest and not session.recent.may_be_replay(time.time(), time.time()):
                voice = session.learner().voice(latest)
                gauges = judge_sound(latest, session.target, voice).gauges if session.target else ()
                message |= {"active": True, "gauges": messages.describe_gauges(gauges), "scale": voice.ratio}
            session.send(message)

    def receive(self, attempt: Try, origin: float) -> None:
        from tractd.practice.judge import why_not_a_try

        session = self._session
        start, end = (origin + centre_seconds(index) for index in attempt.span)
        with session.lock:
            session.refresh_person()
            if not session.listener or session.recent.may_be_replay(start, end):
                return
            if reason := why_not_a_try(attempt, session.target):
                session.send({"topic": "ignored", "reason": reason})
            elif session.target and session.learner().is_someone_else(attempt):
                session.send({"topic": "ignored", "reason": f"That didn't sound like {session.record.name}."})
            else:
                self._judge(attempt, start)

    def _judge(self, attempt: Try, start: float) -> None:
        """With no target, the try is only measured: its vowel against any, for the chart."""
        from tractd.practice.judge import judge
        from tractd.practice.mouth import place_to_show
        from tractd.practice.voice import scale_of_try

        session, target = self._session, self._session.target
        voice = session.learner().voice(attempt) if target else scale_of_try(attempt.frames)
        found = judge(attempt, target or TARGETS["AH"], voice)
        record = TryRecord(start, target.key, found.verdict, found.measures) if target else None
        mouth = session.learner().mouth.follow(attempt)
        place = place_to_show(mouth, found)
        session.send(
            {
                "topic": "try",
                "id": session.recent.add(RecentTry(attempt, target, record, place)),
                "target": target.key if target else None,
                "verdict": found.verdict if target else "unsure",
                "advice": found.advice if target else "",
                "gauges": messages.describe_gauges(found.gauges if target else ()),
                "formants": messages.formants_at_scale_1(found.measures, voice.log_scale),
                "moments": messages.describe_moments(attempt, mouth),
                "place": place,
            }
        )
        if record:
            self._save(record)

    def _save(self, record: TryRecord) -> None:
        session = self._session
        session.record.add_try(record)
        try:
            session.record.save(record)
            session.problem = ""
        except TractdError as error:
            session.problem = f"that try was not stored: {error}"
        session.send_state()
