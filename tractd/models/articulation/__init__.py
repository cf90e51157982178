"""From sound to the movement of tongue, lips and jaw, fitted to each voice."""

from pathlib import Path

from tractd.errors import TractdError
from tractd.models.archive import BUNDLED, fingerprint, load_model
from tractd.models.articulation.adaptation import EnrolledVoices
from tractd.models.articulation.mapper import DELAY_FRAMES, Mapper
from tractd.models.articulation.own_reference import OwnReference
from tractd.models.articulation.reference import KIND, Prompt, Reference
from tractd.models.articulation.result import STATES, Articulation, Layout
from tractd.models.articulation.tract import MEASURES
from tractd.models.articulation.tract_reference import TractReference

__all__ = [
    "DELAY_FRAMES",
    "MEASURES",
    "STATES",
    "Articulation",
    "EnrolledVoices",
    "Layout",
    "Mapper",
    "Prompt",
    "Reference",
    "load_reference",
]


def load_reference(path: Path | None = None) -> Reference:
    """The bundled vocal tract, or the reference that `tractd train` wrote to `path`."""
    path = path or BUNDLED / "reference.npz"
    arrays = load_model(path, KIND)
    try:
        return (OwnReference if "projection" in arrays else TractReference)(arrays, fingerprint(path))
    except (KeyError, ValueError, IndexError, TypeError) as error:
        raise TractdError(f"the model {path} is damaged ({error}); `tractd train` makes one") from error
