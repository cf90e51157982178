"""Puts the speaker into a recogniser's transcript."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from wyoming.event import Event

from tractd.bridges.wyoming.identification import Identity


class Labelling(NamedTuple):
    tag: bool = False  # begin a known speaker's text with [NAME]
    only_known: bool = False  # blank everyone else's

    def label(self, transcript: Event, identity: Identity, enrolled: Iterable[str]) -> Event:
        """Fields that the recogniser added stay as they are, in the context too."""
        text, context = str(transcript.data.get("text") or ""), transcript.data.get("context")
        if self.only_known and not identity.speaker:
            text = ""
        elif self.tag and text.strip():  # an assistant takes empty text for silence, and a bare tag for a request
            text = _without_tag(text, enrolled)
            text = f"[{identity.speaker}] {text.lstrip()}" if identity.speaker else text
        about_speaker = {"speaker": identity.speaker, "confidence": round(float(identity.confidence), 3)}
        context = (context if isinstance(context, dict) else {}) | about_speaker
        return Event(transcript.type, transcript.data | {"text": text, "context": context}, transcript.payload)


def _without_tag(text: str, enrolled: Iterable[str]) -> str:
    """Recognisers write brackets too. Around an enrolled name they would pass for a tag, so they become round."""
    for name in enrolled:
        text = re.sub(rf"\[({re.escape(name)})\]", r"(\1)", text, flags=re.IGNORECASE)
    return text
