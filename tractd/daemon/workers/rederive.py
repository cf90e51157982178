"""A short-lived worker that brings the store's evidence up to date after a model has changed."""

from tractd.daemon.workers.worker import Worker
from tractd.profiles import loading
from tractd.profiles.commit import commit
from tractd.profiles.store import Store

PATIENCE_SECONDS = 300.0  # for one person's recordings


def run(worker: Worker) -> None:
    worker.heartbeat(PATIENCE_SECONDS)
    store, models = Store(worker.settings.store_path), loading.Models(worker.settings)
    for stage in loading.STAGES:
        for known in loading.load(store, models, stage, store.entries()):
            if worker.stopping:
                return
            if known.stale:
                worker.heartbeat(PATIENCE_SECONDS)
                commit(worker.settings, loading.rederive(store, models, stage, known))
