"""The page's requests about people, and their handlers. Everything here blocks, so it runs in a thread."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from tractd.config import downloads
from tractd.config.settings import Settings
from tractd.errors import TractdError
from tractd.names import name_to_enrol, new_name
from tractd.profiles import embedder
from tractd.profiles.commit import commit
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Forget, Recording, Remove, Rename, Reset
from tractd.protocol.control import Control, Override

if TYPE_CHECKING:
    from tractd.daemon.inputs.live_recording import RecordingProgress
    from tractd.profiles.audio_recording import AudioRecording

LOST_RECORDING = "the recording was lost when the page reconnected"


class RecordEnrolment(Struct, tag=True):
    """Record speech for an enrolment, unless the name would be refused. It is held, not stored."""

    name: str


class Enrol(Struct, tag=True):
    """Store the held speech. Unless forced, the result may instead be a `doubt` that it is this person's alone."""

    name: str
    force: bool = False


class RecordAnswer(Struct, tag=True):
    """Record the answer to one calibration prompt. It is held, not stored."""

    prompt: str


class Calibrate(Struct, tag=True):
    """Store the held answers to these prompts, for the person who had this name and token when it began."""

    name: str
    token: str
    prompts: list[str]


class ListRecordings(Struct, tag=True):
    name: str


class GetEmbedder(Struct, tag=True):
    """Download the neural speaker model."""


class Cancel(Struct, tag=True):
    """Stop recording or downloading, and drop the held recordings."""


Enrolment = RecordEnrolment | Enrol | RecordAnswer | Calibrate | GetEmbedder | Cancel
PeopleRequest = Enrolment | ListRecordings | Override | Rename | Reset | Forget | Remove
type ReportProgress = Callable[[float], None]  # is given the share that is done, and may raise to end the work


class PeopleHandlers:
    """Serves one browser. The recording code loads the front end, so it is imported only once someone records."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._control, self._store = Control(settings), Store(settings.store_path)
        self._speech: AudioRecording | None = None
        self._answers: dict[str, Recording] = {}

    def people(self) -> dict[str, Any]:
        """Everyone in the store, and what to say about the embedder before a first enrolment, if anything."""
        entries = self._store.entries()
        offer = self._settings.lacks_embedder and not any(entry.enrolments for entry in entries)
        return {"people": [entry._asdict() for entry in entries], "offer": downloads.EMBEDDER_OFFER if offer else None}

    def do(self, request: PeopleRequest, report: ReportProgress) -> Any:
        """The result, ready to be encoded."""
        match request:
            case Override():
                self._control.override(request)
                return self._control.status()
            case RecordEnrolment(name):
                self._record_enrolment(name, report)
            case Enrol(name, force):
                return self._enrol(name, force)
            case RecordAnswer(prompt):
                self._record_answer(prompt, report)
            case Calibrate():
                self._calibrate(request)
            case ListRecordings(name):
                from tractd.profiles.recordings import summaries

                return [summary._asdict() for summary in summaries(self._store, name)]
            case GetEmbedder():
                embedder.install(self._settings, report)
            case Cancel():
                self._speech = None
                self._answers.clear()
            case Rename(name, renamed):
                commit(self._settings, Rename(name, new_name(renamed)))
            case _:
                commit(self._settings, request)
        return None

    def _record_enrolment(self, name: str, report: ReportProgress) -> None:
        name_to_enrol(name, [entry.name for entry in self._store.entries()])

        from tractd.daemon.inputs.live_recording import ENROLMENT_SPEECH_SECONDS, record_enrolment

        self._speech = record_enrolment(self._settings, partial(_report_speech, report, ENROLMENT_SPEECH_SECONDS))

    def _enrol(self, name: str, force: bool) -> dict[str, Any]:
        from tractd.profiles.enrolment import Enroller, VoiceMismatchError

        if self._speech is None:
            raise TractdError(f"{LOST_RECORDING}; record again")
        try:
            enrolled = Enroller(self._settings).enrol(name, [self._speech], force)
        except VoiceMismatchError as doubt:
            return {"doubt": str(doubt)}
        self._speech = None
        return enrolled._asdict()

    def _record_answer(self, prompt: str, report: ReportProgress) -> None:
        from tractd.daemon.inputs.live_recording import ANSWER_SPEECH_SECONDS, record_answer
        from tractd.profiles.enrolment import Enroller

        sound = record_answer(self._settings, partial(_report_speech, report, ANSWER_SPEECH_SECONDS))
        self._answers[prompt] = Enroller(self._settings).answer(prompt, sound)

    def _calibrate(self, request: Calibrate) -> None:
        from tractd.profiles.enrolment import Enroller

        if not self._answers.keys() >= set(request.prompts):
            raise TractdError(f"{LOST_RECORDING}; calibrate again")
        answers = {prompt: self._answers[prompt] for prompt in request.prompts}
        Enroller(self._settings).calibrate(request.name, answers, request.token)
        self._answers.clear()


def _report_speech(report: ReportProgress, wanted_seconds: float, heard: RecordingProgress) -> None:
    report(min(heard.speech / wanted_seconds, 1))
