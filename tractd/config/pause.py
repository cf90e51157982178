"""The user's pause in learning: a file beside the store, so that it holds until they end it."""

import os
from pathlib import Path

from tractd import system
from tractd.config.settings import Settings
from tractd.errors import TractdError


def is_paused(settings: Settings) -> bool:
    return os.path.lexists(_marker(settings))


def set_paused(settings: Settings, paused: bool) -> None:
    marker = _marker(settings)
    try:
        if paused:
            marker.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            system.write_private(marker, b"", replace=True)  # empty, so that it fits on a full disk
        elif is_paused(settings):
            marker.unlink()
    except OSError as error:
        raise TractdError(f"cannot change {marker}: {error.strerror}; make its folder writable") from error


def _marker(settings: Settings) -> Path:
    return settings.store_path.with_name("learning-paused")
