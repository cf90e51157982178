"""Text files that users give: their encoding, and Praat's TextGrids."""

import json
from pathlib import Path


def read_text(path: Path) -> str:
    """A file in any form of Unicode, or else in Windows-1252, which includes Latin-1. Raises ValueError if neither."""
    content = path.read_bytes()
    from charset_normalizer import from_bytes

    # Labels and numbers are not prose, so its statistics would misread them: they are switched off.
    encodings = [json.detect_encoding(content).removesuffix("-sig"), "cp1252"]
    match = from_bytes(content, steps=1, chunk_size=1, threshold=1e9, cp_isolation=encodings).best()
    if match is None:
        raise ValueError("its encoding is not known")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")
