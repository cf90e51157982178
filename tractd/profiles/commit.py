"""Commits a change to the store: through the daemon while one runs, since it is then the only writer."""

from tractd.config.settings import Settings
from tractd.config.sockets import without_daemon
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Change
from tractd.protocol.control import Control

CHANGE_SECONDS = 60.0  # forgetting someone rewrites the whole store


def commit(settings: Settings, change: Change) -> None:
    """Once this returns, the change is on disk."""
    with without_daemon(settings) as alone:
        if alone:
            Store(settings.store_path).apply(change)
            return
    Control(settings).ask(change, CHANGE_SECONDS)
