"""Fetching a pinned model file from Hugging Face. Nothing else in tractd reaches the network."""

import hashlib
import logging
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from tractd.errors import TractdError

CHUNK_BYTES = 256 * 1024  # the library's own 10 MB would move the bar three times, and lose as much at each break
ANSWER_SECONDS = 15


class PinnedFile(NamedTuple):
    repository: str
    revision: str
    name: str
    size_bytes: int
    sha256: str

    @property
    def megabytes(self) -> int:
        return round(self.size_bytes / 1e6)

    @property
    def url(self) -> str:
        return f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{self.name}"

    def is_at(self, path: Path) -> bool:
        """Whether that file has exactly these bytes."""
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256


EMBEDDER = PinnedFile(
    repository="csukuangfj/speaker-embedding-models",
    revision="0743f301363dec56491a490f6d6cbc9d67f9a3bf",
    name="3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
    size_bytes=28_281_164,
    sha256="aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
)
EMBEDDER_OFFER = (
    f"The neural speaker model, CAM++, is a {EMBEDDER.megabytes} MB download from huggingface.co. "
    "With it people are named more often, above all in noise, on short commands and on another microphone, "
    "and guests are named less. It runs on this machine, and takes about 110 MB of memory."
)


def download(pinned: PinnedFile, path: Path, progress: Callable[[float], None]) -> None:
    """Put the file at `path`, whole and checked or not at all. `progress` takes the share done, and may raise to stop.

    A connection that breaks is resumed where it broke.
    """
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # both are read on import
    os.environ["HF_HUB_DISABLE_XET"] = "1"  # plain HTTP, which leaves no cache or logs in the home folder
    from huggingface_hub import constants, hf_hub_download

    constants.DOWNLOAD_CHUNK_SIZE = CHUNK_BYTES
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".download-", dir=path.parent) as folder:
        try:
            fetched = hf_hub_download(
                pinned.repository,
                pinned.name,
                revision=pinned.revision,
                cache_dir=folder,
                token=False,  # the file is public, so the user's account stays out of it
                etag_timeout=ANSWER_SECONDS,
                tqdm_class=partial(_ProgressBar, pinned.size_bytes, progress),  # type: ignore[call-overload]
            )
        except TractdError:
            raise
        except Exception as error:  # its HTTP client's errors share no base class with its own
            by_hand = f"fetch {pinned.url} elsewhere and save it as {path}"
            raise TractdError(f"cannot download the model: {_cause_and_remedy(error)}, or {by_hand}") from error
        if not pinned.is_at(Path(fetched)):
            raise TractdError(f"what arrived is not {pinned.name}: its SHA-256 differs; check any proxy, and try again")
        Path(fetched).resolve().replace(path)


def _cause_and_remedy(error: BaseException) -> str:
    """The library's own words are about accounts and its cache, neither of which is used here."""
    error = error.__cause__ or error
    if (response := getattr(error, "response", None)) is None:
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        return f"{cause}; check the connection and try again"
    status = response.status_code
    if status in (401, 404, 410):  # the hub answers 401 for a repository that is gone
        return f"the server does not have it (HTTP {status}); upgrade tractd"
    if status in (408, 429) or status >= 500:
        return f"the server is busy or down (HTTP {status}); try again later"
    return f"the request was refused (HTTP {status}); the file is public, so check any proxy or firewall"


class _ProgressBar:
    """As much of a tqdm bar as the library uses."""

    def __init__(self, size_bytes: int, progress: Callable[[float], None], **_: Any) -> None:
        self._size_bytes, self._progress = size_bytes, progress
        self._done_bytes = 0

    def update(self, more_bytes: int) -> None:
        self._done_bytes += more_bytes
        if self._done_bytes > self._size_bytes:
            raise TractdError("what is arriving is larger than the model; check any proxy, and try again")
        self._progress(self._done_bytes / self._size_bytes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass
