"""Installs the embedder: downloads it, and embeds the stored recordings so that nobody has to enrol again."""

from collections.abc import Callable

from tractd.config import downloads
from tractd.config.settings import Settings, downloaded_embedder
from tractd.profiles.commit import commit
from tractd.profiles.store import Store
from tractd.profiles.store_requests import SaveStatistics


def install(settings: Settings, progress: Callable[[float], None]) -> None:
    """`progress` takes the share of the download that is done, and may raise TractdError to stop it."""
    path = downloaded_embedder()
    if not downloads.EMBEDDER.is_at(path):
        downloads.download(downloads.EMBEDDER, path, progress)
    store = Store(settings.store_path)
    if settings.embedder_path != path or not (entries := store.entries()):
        return
    from tractd.dsp.frontend import frames_of  # loads the front end
    from tractd.models.speakers.embedder import load_embedder
    from tractd.profiles.loading import load
    from tractd.profiles.stages import StageModel

    for loaded in load(store, StageModel("embedder", load_embedder(path)), entries, frames_of):
        if loaded.extracted:
            commit(settings, SaveStatistics(loaded.extracted))
