"""Gives a running identifier the embedder when its file appears or changes, and takes it away when the file goes."""

from concurrent import futures
from pathlib import Path
from typing import TYPE_CHECKING

from tractd.daemon.log import log
from tractd.daemon.workers.profile_sync import STARTING_SECONDS, ProfileSync
from tractd.daemon.workers.worker import Worker
from tractd.errors import TractdError
from tractd.models.selection import WITHOUT_EMBEDDER
from tractd.models.speakers import EnrolledEmbeddings, Identifier
from tractd.profiles.stages import StageModel

if TYPE_CHECKING:
    from tractd.models.speakers.embedder import Embedder

# Stored embeddings are read in far less. If they must first be made from recordings, the GMMs name people meanwhile.
WAIT_SECONDS = 2.0


class EmbedderLoader:
    """A file that is there at the start is loaded before the first frame, and a later one on a side thread."""

    def __init__(self, worker: Worker, identifier: Identifier) -> None:
        self.profiles: ProfileSync | None = None
        self.problem: str | None = None
        self._worker, self._identifier = worker, identifier
        self._version: object = None  # of the file that was last tried
        self._thread = futures.ThreadPoolExecutor(1)
        self._loading: futures.Future[Embedder] | None = None
        self._look()
        if self._loading:
            self._take_up(self._loading, WAIT_SECONDS)

    @property
    def is_loading(self) -> bool:
        """onnxruntime then holds the interpreter's lock, so a heartbeat must not shorten the time allowed for it."""
        return self._loading is not None

    def poll(self) -> None:
        """Costs one `stat`, unless the file has changed."""
        if self._loading is None:
            self._look()
        elif self._loading.done():
            self._take_up(self._loading, 0)

    def _look(self) -> None:
        path = self._worker.settings.embedder_path
        version = path and _version(path)
        if version == self._version:
            return
        if self.profiles:
            self.profiles.save()
        self._version, self.profiles, self.problem = version, None, None
        self._identifier.set_embeddings(None)
        if path:
            self._worker.heartbeat(STARTING_SECONDS)
            self._loading = self._thread.submit(_load, path)

    def _take_up(self, loading: futures.Future[Embedder], wait_seconds: float) -> None:
        self._loading = None
        try:
            embeddings = EnrolledEmbeddings(loading.result())
        except TractdError as error:
            self.problem = f"{error}. {WITHOUT_EMBEDDER}"
            return
        log.info("the embedder is in use")
        self.profiles = ProfileSync(self._worker, StageModel("embedder", embeddings.embedder), embeddings, wait_seconds)
        self._identifier.set_embeddings(embeddings)


def _version(path: Path) -> tuple[int, ...] | str:
    try:
        status = path.stat()
    except OSError:
        return "missing"
    return status.st_ino, status.st_size, status.st_mtime_ns


def _load(path: Path) -> Embedder:
    from tractd.models.speakers.embedder import load_embedder

    return load_embedder(path)
