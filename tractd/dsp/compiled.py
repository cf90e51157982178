"""Where machine code is kept between runs. Importing this does not load numba."""

import contextlib
import functools
import importlib.util
import os
import re
import sys
import tempfile
import zlib
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).parents[1]
FRONT_END = PACKAGE / "dsp" / "frontend.py"
# Parsing the files properly would add 50 ms to every start.
_IMPORT = re.compile(r"(?m)^ *(?:from tractd([\w.]*) import (\([^)]*|.*)|import tractd([\w.]*))")


def will_compile() -> bool:
    """Whether the next front end will take some seconds to start, because no machine code is stored for it."""
    folder = cache_folder(FRONT_END)
    return folder is None or not any(folder.glob("frontend.*.o.z"))


def code_path(module: Path, kernel: str, variant: str) -> Path | None:
    """Where a kernel's machine code goes, if anywhere. `variant` says for what processor and types it is."""
    folder = cache_folder(module)
    return folder and folder / f"{module.stem}.{kernel}.{zlib.crc32(variant.encode()):08x}.o.z"


def read(path: Path | None) -> bytes | None:
    """None if it is missing or damaged. It is stored compressed, which gives it a checksum."""
    with contextlib.suppress(OSError, zlib.error):
        return zlib.decompress(path.read_bytes()) if path else None
    return None


def write(path: Path | None, code: bytes) -> None:
    """A full disk, or a reader that comes too early, costs only another compilation."""
    if path:
        with contextlib.suppress(OSError):
            path.write_bytes(zlib.compress(code))


@functools.cache
def cache_folder(module: Path) -> Path | None:
    """The first writable place for the machine code of a module's kernels, or None.

    It is named after the source of the module and of all that it imports from this package, where its callees and
    constants are.
    """
    numba = importlib.util.find_spec("numba")
    installation = (PACKAGE, sys.version, numba and numba.origin and Path(numba.origin).stat().st_mtime)
    checksum = zlib.crc32(repr(installation).encode())
    for path in sorted(imported_files(module)):
        checksum = zlib.crc32(path.read_bytes(), checksum)
    name = f"numba-{checksum:08x}"
    in_package = PACKAGE / "dsp" / "__pycache__"
    for parent in (os.environ.get("NUMBA_CACHE_DIR"), in_package, platformdirs.user_cache_dir("tractd")):
        if parent and _writable(Path(parent, name)):
            return Path(parent, name)
    return None


def imported_files(module: Path) -> set[Path]:
    """A module's file, and those of this package that it imports, directly or through others."""
    found: set[Path] = set()
    pending = {module}
    while pending:
        path = pending.pop()
        found.add(path)
        pending |= _direct_imports(path) - found
    return found


@functools.cache
def _direct_imports(module: Path) -> set[Path]:
    candidates = []
    for origin, names, whole in _IMPORT.findall(module.read_text(encoding="utf-8")):
        base = PACKAGE.joinpath(*(origin or whole).split("."))
        for target in [base, *(base / name for name in re.findall(r"\w+", names))]:  # a name may be a submodule's
            candidates += [target.with_suffix(".py"), target / "__init__.py"]
    return {path for path in candidates if os.path.isfile(path)}  # noqa: PTH113  # five times as fast


def _writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True
