"""Who is speaking: neighbourhood-adapted Gaussian mixtures, open-set and streaming."""

from tractd.models.speakers.bundle import Method, load_system
from tractd.models.speakers.confidence import DEFAULT_THRESHOLD
from tractd.models.speakers.embeddings import EnrolledEmbeddings
from tractd.models.speakers.identifier import Identifier
from tractd.models.speakers.system import EnrolledSpeakers, SpeakerSystem
from tractd.models.speakers.utterance import Utterance

__all__ = [
    "DEFAULT_THRESHOLD",
    "EnrolledEmbeddings",
    "EnrolledSpeakers",
    "Identifier",
    "Method",
    "SpeakerSystem",
    "Utterance",
    "load_system",
]
