"""Who is speaking: neighbourhood-adapted Gaussian mixtures, open-set and streaming."""

from tractd.models.speakers.bundle import Method, load_system
from tractd.models.speakers.confidence import DEFAULT_THRESHOLD
from tractd.models.speakers.identifier import Identifier
from tractd.models.speakers.system import EnrolledSpeakers, SpeakerSystem

__all__ = ["DEFAULT_THRESHOLD", "EnrolledSpeakers", "Identifier", "Method", "SpeakerSystem", "load_system"]
