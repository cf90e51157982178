"""Model files: versioned `.npz` archives that are never unpickled."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from tractd.errors import TractdError
from tractd.models.contracts import Arrays

BUNDLED = Path(__file__).parent / "bundled"
FORMAT_VERSION = 1


def save_model(path: Path, kind: str, arrays: Arrays) -> None:
    """Write a model of that kind, replacing `path` only once the new file is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    with partial.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, kind=kind, format_version=FORMAT_VERSION, **arrays)
    partial.replace(path)


def load_model(path: Path, kind: str, skipping: tuple[str, ...] = ()) -> Arrays:
    """Its arrays, but for those whose names begin as one of `skipping`."""
    try:
        with path.open("rb") as file:
            stored = np.lib.npyio.NpzFile(file)
            arrays = {name: stored[name] for name in stored if not name.startswith(skipping)}
        found, version = str(arrays.pop("kind")), int(arrays.pop("format_version"))
    except (OSError, ValueError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise TractdError(f"cannot read the model {path} ({error}); `tractd train` makes one") from error
    if found != kind:
        raise TractdError(f"{path} holds a {found} model where a {kind} model is needed; check the settings")
    if version > FORMAT_VERSION:
        raise TractdError(f"the model {path} comes from a newer tractd; upgrade tractd")
    return arrays


def fingerprint(path: Path) -> str:
    """A short name for the file's contents, read from the archive's own checksums."""
    with zipfile.ZipFile(path) as archive:
        checksums = b"".join(member.CRC.to_bytes(4) for member in archive.infolist())
    return f"{zlib.crc32(checksums):08x}"
