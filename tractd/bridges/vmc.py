"""Articulation as blend shapes, sent over OSC in the VMC protocol that avatar programs receive."""

import contextlib
import time
from collections.abc import Iterable

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg
from pythonosc.udp_client import UDPClient

from tractd.client import Detached, Event
from tractd.dsp.phones import VISEMES
from tractd.errors import TractdError
from tractd.models.articulation.blend_shapes import ARKIT, VRM, VRM_VOWELS, Rig, blend
from tractd.protocol.messages import Articulation


def choose_rig(arkit: bool, visemes: bool, perfect_sync: bool = False) -> Rig:
    """The blend shapes to send. An avatar with visemes of its own shows only vowels through VRM's."""
    rig = {**VRM_VOWELS, **{viseme: {viseme: 1.0} for viseme in VISEMES}} if visemes else VRM
    if perfect_sync:  # ARKit's shapes, as VRM avatars spell them. VMC tells names apart by case.
        return {**rig, **{name[0].upper() + name[1:]: weights for name, weights in ARKIT.items()}}
    return {**rig, **ARKIT} if arkit else rig


def blend_shapes(message: Articulation | None, gain: float, rig: Rig) -> dict[str, float]:
    """Each shape's weight from 0 to 1. No message gives a closed mouth."""
    return {name: min(1.0, gain * value) for name, value in blend(rig, message.visemes if message else {}).items()}


def bridge(events: Iterable[Event], host: str, port: int, rate: float, gain: float, rig: Rig) -> None:
    """Send at most `rate` updates a second, and close the mouth when the daemon goes away or this ends."""
    try:
        avatar = UDPClient(host, port)
    except (OSError, UnicodeError) as error:
        raise TractdError(f"cannot find the host {host!r}: {error}; check --host") from error

    def send(message: Articulation | None) -> None:
        bundle = OscBundleBuilder(IMMEDIATELY)
        for name, value in blend_shapes(message, gain, rig).items():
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
