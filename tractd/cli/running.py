"""Commands that run the daemon or look at it."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from tractd.cli import terminal
from tractd.cli.terminal import AsJson, Channel, Endpoint, KeyFile, NoAdapt, ReferencePath, ServerKey, SpeakerName
from tractd.errors import TractdError

EXIT_NOT_RUNNING = 3  # as for `systemctl status`


def run(
    source: Annotated[
        str | None, typer.Option("--input", metavar="SOURCE", help="A device, a file, or - for WAV on standard input.")
    ] = None,
    raw: Annotated[
        str | None, typer.Option(metavar="FORMAT", help="Read raw samples on standard input, such as s16le:44100:2.")
    ] = None,
    endpoint: Annotated[str | None, typer.Option(metavar="URL", help="ipc://PATH or tcp://ADDRESS:PORT.")] = None,
    no_adapt: NoAdapt = False,
    speaker: SpeakerName = None,
    channel: Channel = None,
    reference: ReferencePath = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for a named device that is not there yet.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Log only problems.")] = False,
) -> None:
    """Run the daemon.

    It stops on Ctrl-C, SIGTERM or the end of its input, and reads its settings again on SIGHUP.

    Example: tractd run --input USB
    """
    from tractd.cli.daemon import become_daemon

    if source and (Path(source).is_fifo() or source == "/dev/stdin"):
        os.dup2(os.open(source, os.O_RDONLY), 0)
        source = "-"
    if raw and (source := source or "-") != "-":
        raise TractdError("--raw is for a pipe; give the samples on standard input, and leave out --input")
    if source == "-" and os.isatty(0):
        raise TractdError("standard input is a terminal; pipe a WAV stream into it, or leave out --input")
    terminal.explain_first_start(compile_now=False)  # the workers do, while the supervisor answers for them
    flags = {"input": source, "endpoint": endpoint, "speaker": speaker, "channel": channel, "reference": reference}
    become_daemon(flags | {"raw": raw, "adapt": False if no_adapt else None}, wait, quiet)


def listen(
    topics: Annotated[
        list[str] | None, typer.Argument(metavar="[TOPIC]...", help="features, articulation, speaker, turn or status.")
    ] = None,
    endpoint: Endpoint = None,
    server_key: ServerKey = None,
    key_file: KeyFile = None,
) -> None:
    """Print the daemon's messages as JSON lines.

    Example: tractd listen turn status
    """
    from contextlib import suppress

    from tractd.client import Detached

    with terminal.subscribe(topics or (), endpoint, server_key, key_file) as client, suppress(KeyboardInterrupt):
        for item in client.raw():
            if isinstance(item, bytes):
                sys.stdout.buffer.write(item + b"\n")
                sys.stdout.buffer.flush()
            elif isinstance(item, Detached):
                terminal.complain("the daemon has gone quiet; waiting for it")


def status(as_json: AsJson = False) -> None:
    """Say how the daemon is, and what is wrong.

    Exits with 0 if all is well, 1 if not, and 3 if no daemon answers.

    Example: tractd status --json
    """
    from tractd.config.settings import load_settings
    from tractd.config.sockets import public_endpoint
    from tractd.protocol.control import Control

    settings = load_settings()
    try:
        found = Control(settings).status()
    except TractdError as error:
        if as_json:
            terminal.print_json({"problems": [str(error)], "endpoint": public_endpoint(settings)})
        else:
            terminal.complain(str(error))
        raise typer.Exit(EXIT_NOT_RUNNING) from None
    if as_json:
        terminal.print_json(found)
    else:
        learning_state = "paused, until `tractd learning resume`" if found.paused else "on" if found.adapt else "off"
        lines = [("input", found.input), ("endpoint", found.endpoint), ("learning", learning_state)]
        lines += [("latency", f"{found.latency_ms} ms at worst")] if found.latency_ms is not None else []
        lines += [("dropped", f"{found.dropped} frames")]
        lines += [(role, f"pid {w.pid or 'none'}, {w.restarts} restarts") for role, w in found.workers.items()]
        for label, text in [*lines, *(("problem", problem) for problem in found.problems)]:
            print(f"{label:<11} {text}")
    raise typer.Exit(int(bool(found.problems) or found.input != "listening"))


def learning(action: Annotated[Literal["pause", "resume"], typer.Argument(metavar="pause|resume")]) -> None:
    """Pause or resume learning from overheard speech.

    A pause holds through reloads and restarts, until you resume. The daemon need not be running.

    Example: tractd learning pause
    """
    from tractd.config import pause
    from tractd.config.settings import load_settings
    from tractd.config.sockets import without_daemon
    from tractd.protocol.control import Control, Override

    settings = load_settings()
    with without_daemon(settings) as alone:
        if alone:
            pause.set_paused(settings, action == "pause")
        else:
            Control(settings).override(Override(adapt=action == "resume"))


def devices(as_json: AsJson = False) -> None:
    """List the input devices.

    Give any part of a name to `run --input`. A star marks the default.

    Example: tractd devices
    """
    from tractd.daemon.inputs import microphone

    found = microphone.devices()
    if not found:
        raise TractdError(microphone.NONE_FOUND)
    for device in found:
        if as_json:
            terminal.print_json(device._asdict())
        else:
            print(f"{'*' if device.default else ' '} {device.name} ({device.channels} channels, {device.rate} Hz)")
