"""Commits a change to the store: through the daemon while one runs, since it is then the only writer."""

from tractd.config.settings import Settings
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Change
from tractd.protocol.control import Control

CHANGE_SECONDS = 60.0  # forgetting someone rewrites the whole store


def commit(settings: Settings, change: Change) -> None:
    """Once this returns, the change is on disk."""
    control = Control(settings)
    if control.sockets.daemon_is_running():
        control.ask(change, CHANGE_SECONDS)
    else:
        Store(settings.store_path).apply(change)
