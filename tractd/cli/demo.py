"""`tractd demo`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from tractd.cli import terminal
from tractd.errors import TractdError


def demo(
    ui: Annotated[bool, typer.Option("--ui", help="Show it on the live page, over and over until Ctrl-C.")] = False,
) -> None:
    """See it work on a synthetic conversation.

    Two voices are enrolled in a temporary store, and a third is a stranger. It needs no microphone and makes no sound.

    Example: tractd demo
    """
    terminal.explain_first_start()
    from tractd.client import Client, Event
    from tractd.demo import playback
    from tractd.demo.view import View

    terminal.say("Enrolling Linda and John, two synthetic voices. A third will be a stranger.")
    with playback.enrolled() as settings, Client() as client, playback.conversation(repeat=ui) as daemon:
        if ui:
            from tractd.cli.ui import show_page

            show_page(settings)
            return

        def events() -> Iterator[Event]:
            while daemon.poll() is None:
                yield from client.events(0.2)
            yield from client.events(0.2)

        View().show(events())
        if daemon.returncode:
            raise TractdError("the demo's daemon failed; the lines above say why")
