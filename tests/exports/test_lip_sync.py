"""Each format is read back by a parser that we did not write, and compared with the layout in Rhubarb's manual."""

import io
import json
import os
from xml.etree import ElementTree

import numpy as np
import pandas
import pytest
import soundfile
from typer.testing import CliRunner

from tests.harness import RATE, line
from tractd.analysis.lip_sync import Cue, mouth_cues
from tractd.cli.app import app
from tractd.dsp import phone_network
from tractd.dsp.phones import VISEMES
from tractd.exports.lip_sync import LipSyncExport
from tractd.models.phone_weights import save_phone_weights
from tractd.names import printable


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    path = tmp_path_factory.mktemp("talk") / 'Zoë & "<co>".wav'
    soundfile.write(path, line(0), RATE)
    return path, mouth_cues(path)


def test_json_xml_and_tsv_hold_the_same_cues(talk):
    path, cues = talk
    document = json.loads(LipSyncExport("json").text(path))
    assert document["metadata"] == {"soundFile": str(path), "duration": cues[-1].end}
    assert [(cue["start"], cue["end"], cue["value"]) for cue in document["mouthCues"]] == cues

    root = ElementTree.fromstring(LipSyncExport("xml").text(path).encode())
    assert (root.tag, root.findtext("metadata/soundFile")) == ("rhubarbResult", str(path))
    assert float(root.findtext("metadata/duration")) == cues[-1].end
    assert [(float(cue.get("start")), float(cue.get("end")), cue.text) for cue in root.find("mouthCues")] == cues

    table = pandas.read_csv(io.StringIO(LipSyncExport("tsv").text(path)), sep="\t", header=None)
    assert table.values.tolist() == [*([start, shape] for start, _, shape in cues), [cues[-1].end, "X"]]


@pytest.mark.parametrize(
    ("export", "text"),
    [
        (LipSyncExport("tsv", "G"), "0.00\tA\n0.05\tD\n0.29\tB\n0.50\tA\n"),
        (LipSyncExport("dat"), "MohoSwitch1\n1 A\n2 D\n7 B\n13 X\n"),
        (LipSyncExport("dat", frame_rate=100, preston_blair=True), "MohoSwitch1\n1 MBP\n6 AI\n30 etc\n51 rest\n"),
    ],
)
def test_layout(monkeypatch, export, text):
    cues = [Cue(0, 0.05, "A"), Cue(0.05, 0.29, "D"), Cue(0.29, 0.5, "B")]
    monkeypatch.setattr("tractd.exports.lip_sync.mouth_cues", lambda *_: cues)
    assert export.text("a.wav") == text


def test_a_name_that_xml_cannot_hold(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(800), RATE)
    path = (tmp_path / "a.wav").rename(tmp_path / os.fsdecode(b"caf\xe9\x07.wav"))
    assert ElementTree.fromstring(LipSyncExport("xml").text(path).encode()).findtext("*/soundFile").endswith(".wav")
    assert json.loads(LipSyncExport("json").text(path))["metadata"]["soundFile"] == printable(path)


def test_curves(talk):
    oculus, arkit = (
        pandas.read_csv(io.StringIO(LipSyncExport(form, frame_rate=30).text(talk[0])), index_col="time")
        for form in ("oculus", "arkit")
    )
    assert tuple(oculus) == VISEMES
    np.testing.assert_allclose(oculus.index, np.arange(len(arkit)) / 30, atol=1e-4)
    np.testing.assert_allclose(oculus.sum(axis=1), 1, atol=0.005)
    assert arkit.min().min() >= 0 and arkit.max().max() <= 1
    gap = arkit["jawOpen"] - arkit["mouthClose"]
    assert gap.min() >= 0 and gap[oculus["PP"] > 0.99].max() < 0.01 and gap.max() > 0.4


def lipsync(*arguments):
    return CliRunner().invoke(app, ["lipsync", *map(str, arguments)])


def test_the_users_own_phone_network_is_used(talk, tmp_path, monkeypatch):
    deaf = phone_network.bundled().copy()
    deaf["gains"] = 0
    save_phone_weights(tmp_path / "phones.npz", deaf)
    monkeypatch.setenv("TRACTD_PHONES", str(tmp_path / "phones.npz"))
    for form in ("tsv", "oculus"):
        own, bundled = (LipSyncExport(form, phone_weights=weights).text(talk[0]) for weights in (deaf, None))
        assert lipsync(talk[0], "--format", form).stdout == own != bundled


def test_the_command_takes_rhubarbs_options_and_spares_recordings(box):
    path = box.write("lines/a.wav", line(0))
    options = ["-f", "dat", "--datFrameRate", 30, "--datUsePrestonBlair", "--extendedShapes", ""]
    assert lipsync(*options, path).stdout == LipSyncExport("dat", "", 30, True).text(path)
    assert "would be lost" in lipsync("-o", path, path).stderr
    (box.path / "lines" / "broken.wav").write_text("not audio")
    assert "broken.wav" in box.refusal("lipsync", "lines", "--out", "cues", "--format", "json")
    assert (box.path / "cues" / "a.json").read_text() == LipSyncExport("json").text(path)


@pytest.mark.parametrize("form", ["tsv", "json", "xml", "dat", "oculus", "arkit"])
def test_only_earlier_lip_sync_is_replaced_unasked(box, form):
    arguments = box.write("a.wav", line(0)[:8000]), "--format", form, "--out", f"{box.path}/cues/"
    assert [lipsync(*arguments).exit_code for _ in range(2)] == [0, 0]
    [written] = (box.path / "cues").iterdir()
    written.write_text("0.00\t1.5\n")
    assert "give --force" in lipsync(*arguments).stderr
    assert written.read_text() == "0.00\t1.5\n"
    assert lipsync(*arguments, "--force").exit_code == 0
