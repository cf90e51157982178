"""The models that the settings select, each loaded once, when it is first used."""

import warnings
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from tractd.errors import TractdError, TractdWarning

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tractd.models.articulation import Reference
    from tractd.models.speakers import Method, SpeakerSystem
    from tractd.models.speakers.embedder import Embedder


WITHOUT_EMBEDDER = "Until then the bundled model names people alone"


class ModelSettings(Protocol):
    """The settings that choose models. An empty path means the bundled model."""

    @property
    def background(self) -> str: ...
    @property
    def method(self) -> Method: ...
    @property
    def neighbours(self) -> int: ...
    @property
    def reference(self) -> str: ...
    @property
    def embedder_path(self) -> Path | None: ...
    @property
    def phones(self) -> str: ...


class Models:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings

    @cached_property
    def speakers(self) -> SpeakerSystem:
        from tractd.models.speakers import load_system

        path = Path(self._settings.background) if self._settings.background else None
        return load_system(path, self._settings.method, self._settings.neighbours or None)

    @cached_property
    def embedder(self) -> Embedder | None:
        """None if there is none to use. A file that cannot be used is a TractdWarning, since the GMMs need none."""
        if (path := self._settings.embedder_path) is None:
            return None
        from tractd.models.speakers.embedder import load_embedder

        try:
            return load_embedder(path)
        except TractdError as error:
            warnings.warn(f"{error}. {WITHOUT_EMBEDDER}", TractdWarning, stacklevel=2)
            return None

    @cached_property
    def reference(self) -> Reference:
        from tractd.models.articulation import load_reference

        return load_reference(Path(self._settings.reference) if self._settings.reference else None)

    @cached_property
    def phone_weights(self) -> NDArray | None:
        """For `FrontEnd`, which takes None for the bundled network."""
        if not self._settings.phones:
            return None
        from tractd.models.phone_weights import load_phone_weights

        return load_phone_weights(Path(self._settings.phones))
