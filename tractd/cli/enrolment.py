"""`tractd enroll` and `tractd calibrate`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tractd.cli import terminal
from tractd.cli.models import offer_embedder
from tractd.cli.terminal import AsJson, Channel, Failures, ReferencePath
from tractd.errors import TractdError

if TYPE_CHECKING:
    from tractd.config.settings import Settings
    from tractd.profiles.audio_recording import AudioRecording
    from tractd.profiles.enrolment import Enroller
    from tractd.profiles.store_requests import Recording

OptionalName = Annotated[str | None, typer.Argument(metavar="NAME", show_default=False)]
OptionalFiles = Annotated[
    list[Path] | None, typer.Argument(metavar="[FILE]...", help="Recordings, or folders of them.")
]
Device = Annotated[str | None, typer.Option("--input", metavar="DEVICE", help="The microphone, if no daemon runs.")]
TRIES = 3


def enroll(
    name: OptionalName = None,
    files: OptionalFiles = None,
    folder: Annotated[Path | None, typer.Option("--from", metavar="DIR", help="Enrol each DIR/NAME/.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Store it even if it seems to hold another voice.")] = False,
    device: Device = None,
    channel: Channel = None,
    as_json: AsJson = False,
) -> None:
    """Enrol a voice, from files or the microphone.

    Four seconds of speech are enough. Enrolling a name again adds to it. The recordings are kept in the store.

    Example: tractd enroll Ada
    """
    if (name is None) == (folder is None):
        raise TractdError("say whom to enrol; give either a NAME or --from DIR")
    if name and not files and Path(name).suffix and Path(name).is_file():
        raise TractdError(f"{name} is a file, not a name; put the person's name before it")
    terminal.explain_first_start()
    from tractd.config.settings import load_settings
    from tractd.names import clean_name
    from tractd.profiles.enrolment import Enroller
    from tractd.profiles.store import Store

    settings = load_settings(input=device, channel=channel)
    name = clean_name(name or "") if folder is None else ""
    if not as_json and not any(entry.enrolments for entry in Store(settings.store_path).entries()):
        offer_embedder(settings)
    enroller = Enroller(settings)
    if folder:
        _enrol_folders(enroller, folder, force, as_json)
    elif files:
        enrol_and_report(enroller, name, _read_all(enroller, _expanded(files)), force, as_json)
    else:
        enrol_and_report(enroller, name, [_record_enrolment(settings)], force, as_json)


def enrol_and_report(
    enroller: Enroller, name: str, sounds: Iterable[AudioRecording], force: bool, as_json: bool = False
) -> None:
    from tractd.profiles.enrolment import VoiceMismatchError

    try:
        enrolled = enroller.enrol(name, sounds, force)
    except VoiceMismatchError as error:
        raise TractdError(f"{error}, or give --force to store it all the same") from error
    if as_json:
        terminal.print_json(enrolled._asdict())
        return
    print(f"Enrolled {enrolled.name} from {enrolled.speech_seconds:.1f} s of speech.", flush=True)
    for advice in enrolled.advice:
        terminal.complain(f"{enrolled.name}: {advice}")


def _read_all(enroller: Enroller, paths: list[Path], failures: Failures | None = None) -> Iterator[AudioRecording]:
    """One at a time. A file that cannot be read is an error, or with `failures` is reported and passed over."""
    from tractd.profiles.enrolment import check_total_length

    check_total_length(paths)
    for path in paths:
        try:
            yield enroller.read(path)
        except TractdError as error:
            if failures is None:
                raise
            failures.add(error)


def _enrol_folders(enroller: Enroller, folder: Path, force: bool, as_json: bool) -> None:
    from tractd.dsp.audiofile import audio_files

    candidates = [path for path in sorted(folder.iterdir()) if path.is_dir() and not path.name.startswith(".")]
    people = {path.name: files for path in candidates if (files := audio_files(path, count_others=True))}
    if not people:
        raise TractdError(f"{folder} has no folders of recordings; put each person's in {folder / 'NAME'}")
    with Failures() as failures:
        for name, files in people.items():
            try:
                enrol_and_report(enroller, name, _read_all(enroller, files, failures), force, as_json)
            except TractdError as error:
                failures.add(error if repr(name) in str(error) else f"{name}: {error}")


def _record_enrolment(settings: Settings) -> AudioRecording:
    from tractd.daemon.inputs.live_recording import ENROLMENT_SPEECH_SECONDS, RecordingProgress, record_enrolment

    shown = -1

    def watch(heard: RecordingProgress) -> None:
        nonlocal shown
        if shown < 0:
            terminal.say("Talk normally, about anything. For example, say what you did this morning.")
        if int(heard.speech) > shown:
            shown = int(heard.speech)
            terminal.say(f"{shown} of {ENROLMENT_SPEECH_SECONDS:g} s of speech")

    return record_enrolment(settings, watch)


def calibrate(
    name: OptionalName = None,
    files: OptionalFiles = None,
    skip: Annotated[list[str] | None, typer.Option(metavar="PROMPT", help="Leave out a prompt. Repeatable.")] = None,
    list_prompts: Annotated[bool, typer.Option("--prompts", help="List the prompts and exit.")] = False,
    device: Device = None,
    channel: Channel = None,
    reference: ReferencePath = None,
) -> None:
    """Fit the articulation model to a person.

    They hold a few prompted vowels, in under a minute. Skip any that they cannot make yet, so that it is not learned
    as correct. Files are named after their prompts, such as ee.wav; with your own reference, after its sentences.

    Example: tractd calibrate Ada --skip oo
    """
    from tractd.config.settings import load_settings
    from tractd.models.selection import Models
    from tractd.names import clean_name

    settings = load_settings(input=device, channel=channel, reference=reference)
    prompts = {prompt.key: prompt.text for prompt in Models(settings).reference.prompts}
    if list_prompts:
        print("\n".join(f"{key}\t{text}" for key, text in prompts.items()))
        return
    name = clean_name(name or "")
    if unknown := set(skip or ()) - set(prompts):
        raise TractdError(f"there is no prompt called {min(unknown)!r}; `tractd calibrate --prompts` lists them")
    terminal.explain_first_start()
    from tractd.profiles.enrolment import Enroller

    enroller = Enroller(settings)
    name, token = _person(name, enroller)
    with Failures() as failures:
        if files:
            answers = _read_answers(enroller, _expanded(files), list(prompts), skip or [], failures)
        else:
            wanted = {key: text for key, text in prompts.items() if key not in (skip or ())}
            answers = _record_answers(enroller, wanted, failures)
        enroller.calibrate(name, answers, token)
        print(f"Calibrated {name} from {len(answers)} of {len(prompts)} prompts.")


def _person(name: str, enroller: Enroller) -> tuple[str, str | None]:
    """The name as the store spells it, and its token if the store has it."""
    from tractd.names import resolve_name

    entries = {entry.name: entry for entry in enroller.store.entries()}
    entry = entries.get(name := resolve_name(name, entries))
    if not (entry and entry.enrolments):
        terminal.complain(
            f"{name!r} is not enrolled, so this calibration is used only with --speaker; `tractd enroll` mends that"
        )
    return name, entry.token if entry else None


def _read_answers(
    enroller: Enroller, paths: list[Path], keys: list[str], skip: list[str], failures: Failures
) -> dict[str, Recording]:
    spellings = {key.casefold(): key for key in keys} | {key: key for key in keys}
    answers: dict[str, Recording] = {}
    for path in paths:
        key = spellings.get(path.stem) or spellings.get(path.stem.casefold(), path.stem)
        try:
            if key in answers:
                raise TractdError(f"another file already answers {key!r}; give one for each prompt")
            if key not in skip:
                answers[key] = enroller.answer(key, enroller.read(path))
        except TractdError as error:
            failures.add(error if str(path) in str(error) else f"{path}: {error}")
    return answers


def _record_answers(enroller: Enroller, prompts: dict[str, str], failures: Failures) -> dict[str, Recording]:
    """If the microphone is lost, the answers so far are kept."""
    from tractd.daemon.inputs import InputLostError
    from tractd.daemon.inputs.live_recording import record_answer

    answers: dict[str, Recording] = {}
    terminal.say("Hold each sound steady for two seconds, then stop.")
    for number, (key, text) in enumerate(prompts.items(), 1):
        for _ in range(TRIES):
            terminal.say(f"{number}/{len(prompts)}  {text}")
            if sys.stdin.isatty() and typer.prompt("Enter to record, s to skip", "", show_default=False, err=True):
                break
            try:
                answers[key] = enroller.answer(key, record_answer(enroller.settings, lambda _: None))
                break
            except InputLostError as error:
                if not answers:
                    raise
                failures.add(error)
                return answers
            except TractdError as error:
                terminal.complain(str(error))
    return answers


def _expanded(paths: list[Path]) -> list[Path]:
    from tractd.cli.files import recordings

    return [Path(path) for path in recordings([str(path) for path in paths])]
