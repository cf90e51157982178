"""One browser's practice: its target and learner, the verdict on each try, and the handlers of its requests.

The judge loads numba, so it is imported only once there is something to listen for.
"""

import io
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from msgspec import structs

from tractd.config.settings import Settings
from tractd.dsp.frames import RATE, centre_seconds
from tractd.errors import TractdError
from tractd.names import clean_name
from tractd.practice.record import Record
from tractd.practice.targets import OWN_PREFIX, TARGETS, Target, find_target
from tractd.profiles.practice_records import OwnTarget, TryRecord
from tractd.profiles.serialisation import from_flac, to_flac
from tractd.profiles.store import Store
from tractd.web import practice_messages as messages
from tractd.web import practice_requests as requests
from tractd.web.practice_listener import Listener

if TYPE_CHECKING:
    from tractd.practice.learner import Learner
    from tractd.practice.tries import Try

RECENT_TRIES = 30  # people go on talking while they type a name for the one that they keep
PEOPLE_SECONDS = 1.0  # between looks at whether the learner was renamed or forgotten
ECHO_SECONDS = 1.0  # a replay may be heard by the microphone for this long after its length


class Heard(NamedTuple):
    """A recent try. Its sound is in memory only."""

    number: int
    attempt: Try
    target: Target | None
    record: TryRecord | None  # None if there was no target
    place: int  # of the judged frame


class PracticeHandlers:
    """`do` and `close` block. `send` is called from any thread."""

    _everyone: ClassVar[weakref.WeakSet[PracticeHandlers]] = weakref.WeakSet()

    def __init__(self, settings: Settings, send: Callable[[dict[str, Any]], None]) -> None:
        self._settings, self._send = settings, send
        self._lock = threading.RLock()  # for everything below
        self._record = Record(settings, None)
        self._learner: Learner | None = None
        self._target: Target | None = None
        self._listen = False
        self._listener: Listener | None = None
        self._listening, self._problem = False, ""
        self._recent: deque[Heard] = deque(maxlen=RECENT_TRIES)
        self._numbers = count(1)
        self._replay_span = (0.0, 0.0)  # Unix times
        self._closed = threading.Event()
        self._everyone.add(self)
        threading.Thread(target=self._follow_person, daemon=True).start()

    def do(self, request: requests.PracticeRequest) -> Any:
        """The result, ready to be encoded."""
        if isinstance(request, requests.Aim) and (request.target or request.listen):
            self._stop_other_pages()
        with self._lock:
            self._refresh_person()
            match request:
                case requests.Replay():
                    return self._replay(self._samples_of(request))
                case requests.Progress(person):
                    return messages.describe_weeks(Store(self._settings.store_path).tries(person))
                case requests.Csv():
                    return self._csv(request)
            try:
                return self._change(request)
            finally:
                self._send_state()

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            self._aim(None, listen=False)

    def _change(self, request: requests.PracticeRequest) -> dict[str, Any] | None:
        match request:
            case requests.Aim(target, person, listen):
                if person != self._record.name:
                    self._choose(Record(self._settings, person))
                self._aim(find_target(target, self._record.targets) if target else None, listen)
                return self._state()
            case requests.KeepTry(number, label, audio):
                return {"key": self._keep_target(self._find(number), clean_name(label), audio)}
            case requests.DropTarget(key):
                self._record.drop_target(key.removeprefix(OWN_PREFIX))
                if self._target and self._target.key == key:
                    self._aim(None, self._listen)
            case requests.KeepAudio(number):
                heard = self._find(number)
                if heard.record is None:
                    raise TractdError("that try had no target; keep it as a target instead")
                self._record.keep_sound(heard.record, to_flac(heard.attempt.samples))
            case requests.DropAudio(number):
                self._record.drop_sound(number)
        return None

    # The target and the learner

    def _aim(self, target: Target | None, listen: bool) -> None:
        self._target, self._listen, self._problem = target, listen, ""
        if (target or listen) and not self._listener:
            self._listener = Listener(self._settings, self)
        elif not (target or listen) and self._listener:
            self._listener.stop()
            self._listener, self._listening = None, False

    def _choose(self, record: Record) -> None:
        """Nothing of one learner passes to the next."""
        self._record, self._learner = record, None
        self._recent.clear()
        if self._target and self._target.model:
            self._aim(None, self._listen)

    def _stop_other_pages(self) -> None:
        """Two pages would count every try twice."""
        for other in list(self._everyone):
            if other is not self and other._settings.store_path == self._settings.store_path:
                with other._lock:
                    if other._listener:
                        other._aim(None, listen=False)
                        other._problem = "practice has moved to another page"
                        other._send_state()

    def _follow_person(self) -> None:
        while not self._closed.wait(PEOPLE_SECONDS):
            with self._lock, suppress(TractdError):  # the list of people shows what is wrong with the store
                self._refresh_person()

    def _refresh_person(self) -> None:
        before, now = self._record.entry, self._record.present_entry()
        if before is None or (now and now[:3] == before[:3]):  # the name, the token and the revision
            return
        if now:
            self._record.entry, self._learner = now, None
        else:
            self._choose(Record(self._settings, None))
        self._send_state()

    def _present_learner(self) -> Learner:
        from tractd.practice.learner import Learner

        self._learner = self._learner or Learner(self._settings, self._record.name)
        return self._learner

    def _state(self) -> dict[str, Any]:
        return messages.describe_record(self._record, self._target) | {
            "topic": "practice",
            "target": self._target.key if self._target else None,
            "listen": self._listen,
            "listening": self._listening,
            "problem": self._problem or None,
        }

    def _send_state(self) -> None:
        self._send(self._state())

    # What the listener calls

    def prepare(self) -> None:
        from tractd.dsp.frontend import FrontEnd

        FrontEnd()  # outside the lock, since the very first start compiles
        with self._lock:
            self._present_learner()

    def set_listening(self, listening: bool, problem: str | None = None) -> None:
        with self._lock:
            if self._listener and (listening, problem or "") != (self._listening, self._problem):
                self._listening, self._problem = listening, problem or ""
                self._send_state()

    def show_needle(self, latest: Try | None) -> None:
        from tractd.practice.judge import judge_sound

        with self._lock:
            message: dict[str, Any] = {"topic": "hearing", "active": False, "gauges": []}
            if latest and not self._is_replay(time.time(), time.time()):
                voice = self._present_learner().voice(latest)
                gauges = judge_sound(latest, self._target, voice).gauges if self._target else ()
                message |= {"active": True, "gauges": messages.describe_gauges(gauges), "scale": voice.ratio}
            self._send(message)

    def receive(self, attempt: Try, origin: float) -> None:
        from tractd.practice.judge import why_not_a_try

        start, end = (origin + centre_seconds(index) for index in attempt.span)
        with self._lock:
            self._refresh_person()
            if not self._listener or self._is_replay(start, end):
                return
            if reason := why_not_a_try(attempt):
                self._send({"topic": "ignored", "reason": reason})
            elif self._target and self._present_learner().is_someone_else(attempt):
                self._send({"topic": "ignored", "reason": f"That didn't sound like {self._record.name}."})
            else:
                self._judge(attempt, origin, start)

    def _judge(self, attempt: Try, origin: float, start: float) -> None:
        """With no target, the try is only measured: its vowel against any, for the chart."""
        from tractd.practice.judge import judge
        from tractd.practice.voice import scale_of_try

        target = self._target
        voice = self._present_learner().voice(attempt) if target else scale_of_try(attempt.frames)
        found = judge(attempt, target or TARGETS["AH"], voice)
        record = TryRecord(start, target.key, found.verdict, found.measures) if target else None
        place = len(attempt.frames) // 2 if found.place is None else found.place
        self._recent.append(heard := Heard(next(self._numbers), attempt, target, record, place))
        self._send(
            {
                "topic": "try",
                "id": heard.number,
                "target": target.key if target else None,
                "verdict": found.verdict if target else "unsure",
                "advice": found.advice if target else "",
                "gauges": messages.describe_gauges(found.gauges if target else ()),
                "at": centre_seconds(place),
                "time": origin + centre_seconds(int(attempt.frames["index"][place])),
                "formants": messages.formants_at_scale_1(found.measures, voice.log_scale),
                "heard": found.measures.heard,
            }
        )
        if record:
            self._record.add_try(record)
            try:
                self._record.save(record)
                self._problem = ""
            except TractdError as error:
                self._problem = f"that try was not stored: {error}"
            self._send_state()

    # Keeping and replaying

    def _find(self, number: int) -> Heard:
        for heard in self._recent:
            if heard.number == number:
                return heard
        raise TractdError("that try is no longer in memory; say it again")

    def _keep_target(self, heard: Heard, label: str, audio: bool) -> str:
        from tractd.practice.judge import target_model

        model = target_model(heard.attempt, heard.target)
        mouth = self._present_learner().articulation(heard.attempt.samples)[heard.place]
        model = structs.replace(model, params=mouth["params"], visemes=mouth.get("visemes") or {})
        self._record.add_target(OwnTarget(label, model, to_flac(heard.attempt.samples) if audio else None))
        return OWN_PREFIX + label

    def _samples_of(self, request: requests.Replay) -> np.ndarray:
        if request.attempt is not None:
            return self._find(request.attempt).attempt.samples
        if request.kept is not None:
            return from_flac(self._record.kept_flac(request.kept))
        for target in self._record.targets:
            if OWN_PREFIX + target.label == request.target and target.flac:
                return from_flac(target.flac)
        raise TractdError("that target's sound was not kept")

    def _replay(self, samples: np.ndarray) -> dict[str, Any]:
        import soundfile

        wav = io.BytesIO()
        soundfile.write(wav, np.clip(samples, -1, 1), RATE, "PCM_16", format="WAV")
        frames = self._present_learner().articulation(samples)
        self._replay_span = (time.time(), time.time() + len(samples) / RATE + ECHO_SECONDS)
        return {"wav": wav.getvalue(), "frames": frames}

    def _is_replay(self, start: float, end: float) -> bool:
        """Whether sound between these Unix times may have come from the loudspeaker."""
        return start < self._replay_span[1] and end > self._replay_span[0]

    def _csv(self, request: requests.Csv) -> str:
        from tractd.exports.practice_tables import progress_csv, tries_csv

        name = request.person or self._record.name
        if name is None or request.table == "session":
            name, tries = self._record.name, self._record.session
        else:
            tries = Store(self._settings.store_path).tries(name)
        return (progress_csv if request.table == "progress" else tries_csv)(name, tries)
