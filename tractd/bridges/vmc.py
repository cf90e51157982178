"""Articulation as blend shapes, sent over OSC in the VMC protocol that avatar programs receive."""

import contextlib
import math
import time
from collections.abc import Iterable

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg
from pythonosc.udp_client import UDPClient

from tractd.client import Detached, Event
from tractd.errors import TractdError
from tractd.models.articulation.tract import PARAMS, VOWELS
from tractd.protocol.messages import Articulation

VISEMES = {"A": "ɑ", "I": "i", "U": "u", "E": "e", "O": "o"}
ARKIT = ("jawOpen", "mouthFunnel", "mouthPucker", "mouthSmileLeft", "mouthSmileRight")
BLEND_SD = 1.0  # how far, in the model's standard deviations, one vowel's shape reaches toward the next
FULLY_SHAPED = 0.25  # the `mouth_open` from which a vowel shows in full, so that the close vowels show too


def blend_shapes(message: Articulation | None, gain: float, arkit: bool) -> dict[str, float]:
    """Each shape's weight from 0 to 1. No message gives a closed mouth."""
    shapes = dict.fromkeys([*VISEMES, *ARKIT], 0.0)
    if message and tuple(message.params)[: len(PARAMS)] == PARAMS:
        params, presence = [message.params[name] for name in PARAMS], min(1.0, message.mouth_open / FULLY_SHAPED)
        exponents = {name: -0.5 * (math.dist(params, VOWELS[ipa]) / BLEND_SD) ** 2 for name, ipa in VISEMES.items()}
        nearness = {name: math.exp(value - max(exponents.values())) for name, value in exponents.items()}
        shapes |= {name: presence * value / sum(nearness.values()) for name, value in nearness.items()}
        smile = 0.5 * shapes["I"] + 0.25 * shapes["E"]
        jaw = message.mouth_open * (shapes["A"] + 0.6 * (shapes["O"] + shapes["E"]) + 0.3 * (shapes["I"] + shapes["U"]))
        shapes |= dict(zip(ARKIT, (jaw, shapes["O"], shapes["U"], smile, smile), strict=True))
    elif message:  # a user's own reference says only how open the mouth is
        shapes["A"] = shapes["jawOpen"] = message.mouth_open
    return {name: min(1.0, gain * value) for name, value in shapes.items() if arkit or name in VISEMES}


def bridge(events: Iterable[Event], host: str, port: int, rate: float, gain: float, arkit: bool) -> None:
    """Send at most `rate` updates a second, and close the mouth when the daemon goes away or this ends."""
    try:
        avatar = UDPClient(host, port)
    except (OSError, UnicodeError) as error:
        raise TractdError(f"cannot find the host {host!r}: {error}; check --host") from error

    def send(message: Articulation | None) -> None:
        bundle = OscBundleBuilder(IMMEDIATELY)
        for name, value in blend_shapes(message, gain, arkit).items():
            bundle.add_content(build_msg("/VMC/Ext/Blend/Val", [name, value]))
        bundle.add_content(build_msg("/VMC/Ext/Blend/Apply", []))
        with contextlib.suppress(OSError):  # the network may come back, and the next update replaces this one
            avatar.send(bundle.build())

    due = 0.0
    try:
        for event in events:
            if isinstance(event, Detached):
                send(None)
            elif isinstance(event, Articulation) and (now := time.monotonic()) >= due:
                due = max(due, now - 0.5 / rate) + 1 / rate
                send(event)
    finally:
        send(None)
