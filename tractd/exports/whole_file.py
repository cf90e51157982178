"""Writes a file so that it appears whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A draft to write, which replaces `path` if the block succeeds. A pipe or a device is written directly."""
    if path.exists() and not path.is_file():
        yield path
        return
    target = path.resolve()  # so that a link stays one
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
        yield (draft := Path(scratch, path.name))
        draft.replace(target)
