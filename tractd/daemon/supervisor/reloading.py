"""Checks that keep settings which cannot work from reaching the workers."""

from pathlib import Path

from tractd.config.settings import Settings
from tractd.daemon.supervisor.worker_pool import RESTART_FOR
from tractd.errors import TractdError

FIXED = ("endpoint", "allowed_keys", "state_dir")  # subscribers and commands are attached to these


def check_models(new: Settings, old: Settings) -> None:
    """Load the models that the new settings change. With the bundled ones, the supervisor never imports numpy.

    The embedder is left to the identifier, which carries on without one that it cannot load.
    """
    if new.changed_from(old) & (RESTART_FOR["identifier"] | RESTART_FOR["mapper"]) - {"embedder"}:
        from tractd.models.selection import Models
        from tractd.profiles.stages import stage_model

        stage_model(Models(new), "identifier")
        stage_model(Models(new), "mapper")
    if new.phones and "phones" in new.changed_from(old):
        from tractd.models.phone_weights import load_phone_weights

        load_phone_weights(Path(new.phones))


def check_reload(new: Settings, old: Settings) -> None:
    changed = new.changed_from(old)
    fixed = [key for key in FIXED if key in changed]
    if "input" in changed and {new.source, old.source} != {"device"}:
        fixed.append("input")
    if new.source != "device":
        fixed += [key for key in ("channel", "raw", "phones") if key in changed]
    if fixed:
        raise TractdError(f"{fixed[0]} cannot change while the daemon runs; restart it")
    check_models(new, old)
