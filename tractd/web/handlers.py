"""The page's requests and their handlers. Everything here blocks, so it runs in a thread."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from msgspec import Struct

from tractd.config.settings import Settings
from tractd.errors import TractdError
from tractd.names import clean_name
from tractd.profiles.commit import commit
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Forget, Recording, Rename, Reset
from tractd.protocol.control import Control, Override

if TYPE_CHECKING:
    from tractd.daemon.inputs.live_recording import RecordingProgress


class Enrol(Struct, tag=True):
    name: str


class Answer(Struct, tag=True):
    """Record the answer to one calibration prompt. It is held, not stored."""

    prompt: str


class Calibrate(Struct, tag=True):
    """Store the held recordings of these prompts."""

    name: str
    prompts: list[str]


class Cancel(Struct, tag=True):
    """Stop recording, and drop the held recordings."""


Request: TypeAlias = Override | Rename | Reset | Forget | Enrol | Answer | Calibrate | Cancel
Watch: TypeAlias = Callable[[float], None]  # is given the share of a recording that is done, and may raise to end it


class RequestHandlers:
    """Serves one browser. The recording code loads numba, so it is imported only once someone records."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._control = Control(settings)
        self._answers: dict[str, Recording] = {}

    def people(self) -> list[dict[str, Any]]:
        return [
            {
                "name": entry.name,
                "enrolments": entry.enrolments,
                "calibrations": entry.calibrations,
                "adapted": entry.adapted,
            }
            for entry in Store(self._settings.store_path).entries()
        ]

    def do(self, request: Request, watch: Watch) -> Any:
        """The result, ready to be encoded."""
        match request:
            case Override():
                self._control.override(request)
                return self._control.status()
            case Enrol(name):
                return self._enrol(clean_name(name), watch)
            case Answer(prompt):
                self._answer(prompt, watch)
            case Calibrate(name, prompts):
                self._calibrate(name, prompts)
            case Cancel():
                self._answers.clear()
            case _:
                commit(self._settings, request)
        return None

    def _enrol(self, name: str, watch: Watch) -> dict[str, Any]:
        from tractd.daemon.inputs.live_recording import ENROLMENT_SPEECH_SECONDS, record_enrolment
        from tractd.profiles.enrolment import Enroller

        sound = record_enrolment(self._settings, partial(_report, watch, ENROLMENT_SPEECH_SECONDS))
        return Enroller(self._settings).enrol(name, [sound])._asdict()

    def _answer(self, prompt: str, watch: Watch) -> None:
        from tractd.daemon.inputs.live_recording import ANSWER_SPEECH_SECONDS, record_answer
        from tractd.profiles.enrolment import Enroller

        sound = record_answer(self._settings, partial(_report, watch, ANSWER_SPEECH_SECONDS))
        self._answers[prompt] = Enroller(self._settings).answer(prompt, sound)

    def _calibrate(self, name: str, prompts: list[str]) -> None:
        from tractd.profiles.enrolment import Enroller

        if not self._answers.keys() >= set(prompts):
            raise TractdError("some recordings were lost when the page reconnected; calibrate again")
        Enroller(self._settings).calibrate(name, {prompt: self._answers[prompt] for prompt in prompts})
        self._answers.clear()


def _report(watch: Watch, wanted_seconds: float, heard: "RecordingProgress") -> None:
    watch(min(heard.speech / wanted_seconds, 1))
