"""Lip sync from a whole recording, with hindsight: Rhubarb's mouth shapes, and curves of the Oculus visemes."""

from tractd.analysis.lip_sync.cues import Cue, mouth_cues
from tractd.analysis.lip_sync.curves import viseme_curves

__all__ = ["Cue", "mouth_cues", "viseme_curves"]
