"""The daemon's stages run over a file or an array, at full speed. The store is only read."""

from tractd.analysis.analyser import Analyser, analyze
from tractd.analysis.results import Analysis, Results, TimedTurn, timed_turns
from tractd.analysis.vowels import measure_vowels
from tractd.dsp.audiofile import Samples, Sound

__all__ = [
    "Analyser",
    "Analysis",
    "Results",
    "Samples",
    "Sound",
    "TimedTurn",
    "analyze",
    "measure_vowels",
    "timed_turns",
]
