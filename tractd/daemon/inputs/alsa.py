"""Finds who holds a raw ALSA microphone. PortAudio lists no device that is busy, as if it were unplugged."""

import re
from contextlib import suppress
from pathlib import Path

PROC = Path("/proc")


def busy_microphones() -> dict[str, str]:
    """The program that holds each, by the name under which PortAudio would list it."""
    holders = {}
    for status in sorted(PROC.glob("asound/card*/pcm*c/sub0/status")):
        with suppress(OSError):  # it may be unplugged meanwhile
            if owner := re.search(r"owner_pid\s*: (\d+)", status.read_text()):
                holders[_portaudio_name(status.parents[1])] = _program(owner[1])
    return holders


def _portaudio_name(pcm: Path) -> str:
    info = dict(re.findall(r"(?m)^(\w+): (.*)$", (pcm / "info").read_text(errors="replace")))
    cards = dict(re.findall(r"(?m)^ *(\d+) \[.*?\]: .*? - (.*)$", (PROC / "asound/cards").read_text(errors="replace")))
    card_name = cards.get(info["card"], "")
    pcm_name = info["name"].removeprefix(card_name).strip() or "-"
    return f"{card_name}: {pcm_name} (hw:{info['card']},{info['device']})"


def _program(pid: str) -> str:
    try:
        return (PROC / pid / "comm").read_text(errors="replace").strip()
    except OSError:
        return "another program"
