"""The handlers of the page's requests about practice. Everything here blocks, so it runs in a thread."""

import io
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import structs

from tractd.config.settings import Settings
from tractd.dsp.frames import RATE
from tractd.errors import TractdError
from tractd.names import clean_name
from tractd.practice.targets import OWN_PREFIX, find_target
from tractd.profiles.practice_records import OwnTarget
from tractd.profiles.serialisation import from_flac, to_flac
from tractd.profiles.store import Store
from tractd.web.practice import messages, requests
from tractd.web.practice.recent_tries import RecentTry
from tractd.web.practice.session import Session

if TYPE_CHECKING:
    from tractd.practice.tries import Try


class PracticeHandlers:
    """Serves one browser. `send` is called from any thread."""

    def __init__(self, settings: Settings, send: Callable[[dict[str, Any]], None]) -> None:
        self._session = Session(settings, send)
        self._store = Store(settings.store_path)

    def do(self, request: requests.PracticeRequest) -> Any:
        """The result, ready to be encoded."""
        if isinstance(request, requests.ChooseTarget) and (request.target or request.listen):
            self._session.stop_other_pages()
        with self._session.lock:
            self._session.refresh_person()
            match request:
                case requests.Replay():
                    return self._replay(self._try_of(request))
                case requests.Progress(person):
                    return messages.describe_weeks(self._store.tries(person))
                case requests.Csv():
                    return self._csv(request)
            try:
                return self._change(request)
            finally:
                self._session.send_state()

    def close(self) -> None:
        self._session.close()

    def _change(self, request: requests.PracticeRequest) -> dict[str, Any] | None:
        session = self._session
        match request:
            case requests.ChooseTarget(target, person, listen):
                if person != session.record.name:
                    session.choose(person)
                session.aim(find_target(target, session.record.targets) if target else None, listen)
                return session.state()
            case requests.KeepTry(number, label, audio):
                return {"key": self._keep_target(session.recent.find(number), clean_name(label), audio)}
            case requests.DropTry(number):
                if record := session.recent.find(number).record:
                    session.record.drop_try(record)
                session.recent.remove(number)  # or storing its sound would bring it back
            case requests.DropTarget(key):
                session.record.drop_target(key.removeprefix(OWN_PREFIX))
                if session.target and session.target.key == key:
                    session.aim(None, session.listen)
            case requests.KeepAudio(number):
                recent = session.recent.find(number)
                if recent.record is None:
                    raise TractdError("that try had no target; keep it as a target instead")
                session.record.keep_sound(recent.record, to_flac(recent.attempt.samples))
            case requests.DropAudio(number):
                session.record.drop_sound(number)
        return None

    def _keep_target(self, recent: RecentTry, label: str, audio: bool) -> str:
        from tractd.practice.judge import target_model

        model = target_model(recent.attempt, recent.target)
        shape = messages.named_shape(self._session.learner().mouth.follow(recent.attempt), recent.place)
        flac = to_flac(recent.attempt.samples) if audio else None
        self._session.record.add_target(OwnTarget(label, structs.replace(model, **shape), flac))
        return OWN_PREFIX + label

    def _try_of(self, request: requests.Replay) -> Try:
        from tractd.practice.tries import whole_try

        if request.attempt is not None:
            return self._session.recent.find(request.attempt).attempt
        if request.kept is not None:
            return whole_try(from_flac(self._session.record.kept_flac(request.kept)))
        for target in self._session.record.targets:
            if OWN_PREFIX + target.label == request.target and target.flac:
                return whole_try(from_flac(target.flac))
        raise TractdError("that target's sound was not kept")

    def _replay(self, attempt: Try) -> dict[str, Any]:
        import soundfile

        wav = io.BytesIO()
        soundfile.write(wav, np.clip(attempt.samples, -1, 1), RATE, "PCM_16", format="WAV")
        moments = messages.describe_moments(attempt, self._session.learner().mouth.follow(attempt))
        self._session.recent.begin_replay(len(attempt.samples) / RATE)
        return {"wav": wav.getvalue(), "moments": moments}

    def _csv(self, request: requests.Csv) -> str:
        from tractd.exports.practice_tables import progress_csv, tries_csv

        record = self._session.record
        name = request.person or record.name
        if name is None or request.table == "session":
            name, tries = record.name, record.session
        else:
            tries = self._store.tries(name)
        return (progress_csv if request.table == "progress" else tries_csv)(name, tries)
