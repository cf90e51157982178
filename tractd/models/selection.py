"""The models that the settings select, each loaded once, when it is first used."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from tractd.models.articulation import Reference
    from tractd.models.speakers import Method, SpeakerSystem


class ModelSettings(Protocol):
    """The settings that choose models. An empty path means the bundled model."""

    @property
    def background(self) -> str: ...
    @property
    def method(self) -> "Method": ...
    @property
    def neighbours(self) -> int: ...
    @property
    def reference(self) -> str: ...


class Models:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings

    @cached_property
    def speakers(self) -> "SpeakerSystem":
        from tractd.models.speakers import load_system

        path = Path(self._settings.background) if self._settings.background else None
        return load_system(path, self._settings.method, self._settings.neighbours or None)

    @cached_property
    def reference(self) -> "Reference":
        from tractd.models.articulation import load_reference

        return load_reference(Path(self._settings.reference) if self._settings.reference else None)
