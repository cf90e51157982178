"""`tractd wyoming`: speakers' names for a voice assistant."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from tractd.cli import terminal
from tractd.cli.enrolment import enrol_and_report
from tractd.cli.terminal import Name
from tractd.errors import TractdError

if TYPE_CHECKING:
    from tractd.config.settings import Settings
    from tractd.profiles.audio_recording import AudioRecording

DEFAULT_URI = "tcp://127.0.0.1:10301"
DEFAULT_ASR = "tcp://127.0.0.1:10300"  # where Whisper's server usually is
LEAST_COMMANDS = 3
ENROLMENT_SPEECH_SECONDS = 6.0  # more than through a microphone of one's own, since a satellite is further away
WAIT_SECONDS = 300.0  # for each command

Uri = Annotated[str, typer.Option("--uri", metavar="URI", help="Where to listen: tcp://HOST:PORT or unix:///PATH.")]
Asr = Annotated[str, typer.Option("--asr", metavar="URI", help="The speech-to-text server.")]
Tag = Annotated[bool, typer.Option("--tag", help="Begin a known speaker's transcript with [NAME].")]
OnlyKnown = Annotated[bool, typer.Option("--only-known", help="Blank the transcript of anyone who is not named.")]

app = terminal.group()


@app.callback(invoke_without_command=True)
def wyoming(
    context: typer.Context,
    uri: Uri = DEFAULT_URI,
    asr: Asr = DEFAULT_ASR,
    tag: Tag = False,
    only_known: OnlyKnown = False,
) -> None:
    """Name who speaks to a voice assistant.

    It stands between Home Assistant and its speech-to-text server, and adds the speaker to each transcript.

    Example: tractd wyoming --asr tcp://127.0.0.1:10300 --tag
    """
    if context.invoked_subcommand:
        return
    import asyncio

    from tractd.bridges.wyoming.addresses import Address
    from tractd.config.settings import load_settings
    from tractd.daemon.log import start_logging

    settings, address, recogniser = load_settings(), Address.parse(uri), Address.parse(asr)
    start_logging()
    terminal.explain_first_start()
    from tractd.bridges.wyoming import proxy
    from tractd.bridges.wyoming.transcripts import Labelling

    asyncio.run(proxy.run(settings, Labelling(tag, only_known), address, recogniser))


@app.command()
def enroll(
    name: Name,
    force: Annotated[bool, typer.Option("--force", help="Take the voice even if it sounds like another's.")] = False,
) -> None:
    """Enrol a person from their next few commands.

    With the proxy running, they talk to any satellite as usual.

    Example: tractd wyoming enroll Ada
    """
    import asyncio

    terminal.explain_first_start()
    from tractd.config.settings import load_settings
    from tractd.names import name_to_enrol
    from tractd.profiles.enrolment import Enroller

    enroller = Enroller(load_settings())
    name = name_to_enrol(name, [entry.name for entry in enroller.store.entries()])
    recordings = asyncio.run(_collect(enroller.settings, name, force))
    if sys.stdin.isatty():
        typer.confirm(f"Were all of these said by {name}?", default=True, abort=True, err=True)
    enrol_and_report(enroller, name, recordings, force)


async def _collect(settings: Settings, name: str, force: bool) -> list[AudioRecording]:
    import asyncio

    from tractd.bridges.wyoming.enrolment import heard_commands
    from tractd.profiles.audio_recording import AudioRecording

    recordings: list[AudioRecording] = []
    speech_seconds = 0.0
    async with heard_commands(settings) as commands:
        terminal.say(f"Listening. Have {name}, and nobody else, give the assistant a few commands.")
        while len(recordings) < LEAST_COMMANDS or speech_seconds < ENROLMENT_SPEECH_SECONDS:
            try:
                text, speaker, samples = await asyncio.wait_for(commands.get(), WAIT_SECONDS)
            except TimeoutError:
                remedy = "check that `tractd wyoming` runs with this store, and that the assistant uses it"
                raise TractdError(f"no command came for {WAIT_SECONDS:g} s, so nothing is stored; {remedy}") from None
            if not (text.strip() and samples.any()):
                terminal.say("Passed over a command without words.")
            elif speaker not in (None, name) and not force:
                terminal.say(f"Passed over {text.strip()!r}, which sounds like {speaker}; --force would take it.")
            else:
                recordings.append(AudioRecording.of(samples))
                speech_seconds += recordings[-1].quality.speech_seconds
                terminal.say(f"{text.strip()!r} ({speech_seconds:.1f} of {ENROLMENT_SPEECH_SECONDS:g} s of speech)")
    return recordings
