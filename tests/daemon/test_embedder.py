import shutil
import signal

import numpy as np
import pytest

import tractd
from tests.harness import RATE, line, wait_until
from tractd.config.settings import downloaded_embedder
from tractd.errors import TractdWarning
from tractd.models.speakers.embedder import Embedder
from tractd.profiles.stages import StageModel
from tractd.profiles.store import Store


def learning_stages(box, name):
    return {derived.stage for derived in Store(box.store).profile(name).learning}


def test_a_running_daemon_carries_on_past_a_cut_file_and_takes_up_a_whole_one(home, embedder_file):
    path = downloaded_embedder()
    path.parent.mkdir(parents=True)
    path.write_bytes(embedder_file.read_bytes()[:100_000])
    daemon = home.daemon().play(np.concatenate([line(1), np.zeros(RATE)]), speed=3)
    daemon.heard.wait_for("status", lambda status: any("cut short" in problem for problem in status["problems"]))
    daemon.heard.wait_for("turn", name="John")

    shutil.copy(embedder_file, home.path / "whole").replace(path)
    daemon.heard.wait_for("status", problems=[])
    store = Store(home.store)

    def embedded():
        key = StageModel("embedder", Embedder).statistics_key
        stored = store.stage_data("embedder", key, [entry.token for entry in store.entries()])
        return all(recordings[0].arrays for recordings, _ in stored.values())

    wait_until(embedded)
    daemon.heard.drain()
    for _ in range(2):
        daemon.heard.wait_for("turn", name="John")
    for role in ("capture", "mapper", "identifier"):
        loaded = any("onnxruntime" in mapped.path for mapped in daemon.worker(role).memory_maps())
        assert loaded == (role == "identifier")
    daemon.finish(signal.SIGTERM)
    assert "embedder" in learning_stages(home, "John")
    assert daemon.heard.of("status")[-1]["workers"]["identifier"]["restarts"] == 0, daemon.log


def test_analysis_warns_of_a_missing_file_and_names_people_without_it(home):
    with pytest.warns(TractdWarning, match="absent.onnx does not exist"):
        result = tractd.analyze(line(0), embedder="absent.onnx")
    assert ([turn.name for turn in result.turns], result.about["embedder"]) == (["Linda"], None)
