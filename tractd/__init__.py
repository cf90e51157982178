"""A real-time speech daemon: formants, articulation and who is speaking.

`tractd.analyze` and `tractd.measure_vowels` work on recordings with no daemon, and `tractd.client.Client`
subscribes to one.
"""

from typing import TYPE_CHECKING, Any

from tractd.errors import TractdError

if TYPE_CHECKING:
    from tractd.analysis import Analysis, analyze, measure_vowels

__all__ = ["Analysis", "TractdError", "analyze", "measure_vowels"]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    """Load the signal processing only for those who ask for it."""
    if name not in __all__:
        raise AttributeError(f"module 'tractd' has no attribute {name!r}")
    from tractd import analysis

    return getattr(analysis, name)
