"""The demo in a terminal: a live picture, or plain lines when piped."""

import json
from collections import deque
from collections.abc import Iterable

from rich.bar import Bar
from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from tractd.client import Event
from tractd.demo import SCRIPT
from tractd.protocol.messages import Articulation, Features, Speaker, Turn

FORMANT_RANGES_HZ = {"F1": (200, 1000), "F2": (600, 3000), "F3": (1500, 3800)}
PARAMETER_RANGE = 3.0
FRAMES_PER_PICTURE = 5
FRAMES_PER_LINE = 50
BAR_WIDTH = 40
CONSONANTS = {  # by viseme: the sounds that share it, and what the mouth does
    "PP": ("p/b/m", "lips closed"),
    "FF": ("f/v", "lip to teeth"),
    "TH": ("th", "tongue to teeth"),
    "DD": ("t/d", "tongue tip up"),
    "nn": ("n/l", "tongue tip up"),
    "SS": ("s/z", "narrow at the tip"),
    "CH": ("sh/ch", "narrow behind the tip"),
    "kk": ("k/g", "back of the tongue up"),
    "RR": ("r", "tongue bunched"),
}
SURE_WEIGHT = 0.7
CONSONANTS_SHOWN = 6


class View:
    def __init__(self) -> None:
        self._script = json.loads(SCRIPT.read_text())
        self._features: Features | None = None
        self._speaker: Speaker | None = None
        self._turns: list[str] = []
        self._consonants: deque[str] = deque(maxlen=CONSONANTS_SHOWN)  # visemes, in the present turn

    def show(self, events: Iterable[Event]) -> None:
        console = Console()
        if not console.is_terminal:
            for event in events:
                self._note(event)
                if isinstance(event, Turn):
                    print(f"turn {self._turns[-1]}", flush=True)
                elif (
                    isinstance(event, Articulation) and event.frame % FRAMES_PER_LINE == 0 and event.state == "tracked"
                ):
                    print(self._line(event), flush=True)
            return
        with Live(console=console, auto_refresh=False) as live:
            for event in events:
                self._note(event)
                if isinstance(event, Articulation) and event.frame % FRAMES_PER_PICTURE == 0:
                    live.update(self._picture(event), refresh=True)

    def _note(self, event: Event) -> None:
        if isinstance(event, Features) and event.formants:
            self._features = event
        elif isinstance(event, Speaker):
            self._speaker = event
        elif isinstance(event, Turn):
            self._turns.append(f"{event.start:5.1f} to {event.end:4.1f} s  {_who(event)}")
            self._consonants.clear()
        elif isinstance(event, Articulation):
            viseme = _consonant(event)
            if viseme and not (self._consonants and self._consonants[-1] == viseme):
                self._consonants.append(viseme)

    def _recent_consonants(self) -> str:
        return " ".join(CONSONANTS[viseme][0] for viseme in self._consonants)

    def _talker(self) -> str:
        speaker = self._speaker
        return _who(speaker) if speaker and (speaker.speech or speaker.name) else "silence"

    def _formants(self) -> dict[str, float]:
        found = self._features.formants if self._features else None
        return {name: hz for name, hz in zip(FORMANT_RANGES_HZ, found or (), strict=False) if hz}

    def _line(self, shape: Articulation) -> str:
        formants = "  ".join(f"{name} {hz:4.0f}" for name, hz in self._formants().items())
        jaw = f"jaw {shape.params['jaw']:+.1f}"
        return f"{shape.t:5.1f} s  {self._talker():<14} {formants}  {jaw}  {self._recent_consonants()}"

    def _picture(self, shape: Articulation) -> Panel:
        colour = "cyan" if shape.state == "tracked" else "grey42"
        table = Table.grid(padding=(0, 2))
        table.add_row("speaker", Text(self._talker(), "bold"))
        for name, (low, high) in FORMANT_RANGES_HZ.items():
            hz = self._formants().get(name, low)
            table.add_row(name, Bar(high - low, 0, hz - low, width=BAR_WIDTH, color=colour), f"{hz:4.0f} Hz")
        for name, value in shape.params.items():
            ends = sorted([PARAMETER_RANGE, PARAMETER_RANGE + value])
            bar = Bar(2 * PARAMETER_RANGE, ends[0], ends[1], width=BAR_WIDTH, color=colour)
            table.add_row(name.replace("_", " "), bar, f"{value:+.1f}")
        table.add_row("mouth open", Bar(1, 0, shape.mouth_open, width=BAR_WIDTH, color="green"))
        viseme = _consonant(shape)
        table.add_row("consonants", self._recent_consonants(), Text(CONSONANTS[viseme][1] if viseme else "", "bold"))
        said = next((line["text"] for line in self._script if line["start"] <= shape.t <= line["end"]), "")
        body = Group(Text(f"script: {said}", "italic", no_wrap=True), "", table, "", *map(Text, self._turns))
        return Panel(body, title=f"tractd demo, synthetic voices, {shape.t:4.1f} s", width=90)


def _consonant(shape: Articulation) -> str | None:
    return next((viseme for viseme in CONSONANTS if shape.visemes[viseme] > SURE_WEIGHT), None)


def _who(heard: Speaker | Turn) -> str:
    if heard.name:
        return f"{heard.name} ({heard.confidence:.0%})"
    return f"Speaker {heard.voice}" if heard.voice else "unknown voice"
