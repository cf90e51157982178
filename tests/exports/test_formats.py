"""Each format is read back by a reader that we did not write."""

import io
import json
from types import SimpleNamespace

import numpy as np
import pandas
import pytest
from matplotlib.image import imread
from praatio import textgrid
from pyannote.database.util import load_rttm
from typer.testing import CliRunner

import tractd
from tests.aligned import record
from tests.harness import RATE, conversation, line
from tractd.cli.app import app
from tractd.config.settings import load_settings
from tractd.exports.batch import Batch
from tractd.exports.plot import spectrogram
from tractd.exports.tables import write_header
from tractd.models.articulation.result import Group
from tractd.names import distinct
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Rename
from tractd.text.textgrid import read_tier

FORMULA = '=SUM(1) "x" $\\bad{$'


@pytest.fixture
def talk(home):
    """A recording of FORMULA, a person called "stranger" and a real stranger, with its analysis."""
    for change in (Rename("Linda", FORMULA), Rename("John", "stranger")):
        Store(home.store).apply(change)
    path = home.write("my talk.wav", conversation()[: 15 * RATE])
    return path, tractd.analyze(path)


def export(path, form, **options):
    batch = Batch(load_settings(), form, **options)
    assert list(batch.to_files([str(path)], path.parent)) == [None]
    return batch.target(path.parent, path.stem)


def test_csv(talk):
    path, truth = talk
    table = pandas.read_csv(export(path, "csv"))
    np.testing.assert_allclose(table[["f1", "f2", "f3", "f4"]], truth.formants, atol=1e-3)
    np.testing.assert_allclose(table["jaw"], truth.params["jaw"], atol=1e-3)
    np.testing.assert_allclose(table["t"], truth.t)
    assert set(table["speaker"].dropna()) == {"'" + FORMULA, "stranger"}


def test_npz(talk):
    path, truth = talk
    arrays = np.load(export(path, "npz"))
    np.testing.assert_array_equal(arrays["formants"], truth.formants)
    np.testing.assert_array_equal(arrays["params"][:, list(arrays["param_names"]).index("jaw")], truth.params["jaw"])
    assert list(arrays["turn_names"]) == [FORMULA, "stranger", ""]
    assert json.loads(str(arrays["about"])) == truth.about


def test_textgrid(talk):
    path, truth = talk
    grid = textgrid.openTextgrid(str(export(path, "textgrid")), False)
    turns = grid.getTier("speaker").entries
    assert [turn.label for turn in turns] == [FORMULA, "stranger-2", "stranger_1"]
    assert [turn[:2] for turn in turns] == [turn[:2] for turn in truth.turns]
    assert sum(end - start for start, end, _ in grid.getTier("voiced").entries) == pytest.approx(
        truth.voiced.sum() / 100
    )
    assert json.loads(grid.getTier("tractd").entries[0].label) == truth.about


def test_rttm(talk):
    path, truth = talk
    turns = list(load_rttm(export(path, "rttm"))["my_talk"].itertracks(yield_label=True))
    assert [label for *_, label in turns] == ["=SUM(1)__x__$\\bad{$", "stranger-2", "stranger_1"]
    np.testing.assert_allclose([tuple(span) for span, *_ in turns], [turn[:2] for turn in truth.turns], atol=2e-3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("style", ["long_textgrid", "short_textgrid"])
def test_a_row_for_each_labelled_interval(talk, encoding, style):
    path, truth = talk
    intervals = [(5e-05, 0.004, "@"), (0.8, 1.2, "ɔː"), (6.0, 8.0, "-ing"), (14.7, 14.8, "a pause")]
    grid, file = textgrid.Textgrid(), path.with_suffix(".TextGrid")
    grid.addTier(textgrid.IntervalTier("vowels", intervals, 0, 100))
    grid.save(str(file), style, includeBlankSpaces=True)
    file.write_text(file.read_text(), encoding, newline="\r\n")

    table = pandas.read_csv(export(path, "csv", tiers=["vowels"]))
    assert list(table["label"]) == ["@", "ɔː", "'-ing", "a pause"]
    assert list(table["speaker"].fillna("")) == ["", "'" + FORMULA, "stranger", ""]
    assert table["f2"][2] == pytest.approx(np.nanmedian(truth.formants[(truth.t > 6.5) & (truth.t < 7.5), 1]), abs=0.01)
    assert list(table["f1"].isna()) == [True, False, False, True]
    assert list(table["jaw"].isna()) == [True, False, False, True]


GRID = '"ooTextFile" "TextGrid" -1 99 <exists> 2 "TextTier" "v" -1 99 1 0.5 "x" "IntervalTier" "v" -1 99 2 {} ! 7\n'


def test_negative_times_exponents_and_quotes(tmp_path):
    (path := tmp_path / "a.TextGrid").write_text(GRID.format('-0.25 5e-05 "say ""a"" !" 1 2 ""'))
    assert read_tier(path, "v") == [(-0.25, 5e-05, 'say "a" !')]


@pytest.mark.parametrize(("rest", "cause"), [('0 1 "a" 1 2', "as a TextGrid"), ('0 1 "a" 98 99 "b"', "interval at 98")])
def test_a_textgrid_cut_short_or_of_another_recording_is_refused(box, rest, cause):
    (box.path / "a.TextGrid").write_text(GRID.format(rest))
    [problem] = Batch(load_settings(), "csv", tiers=["v"]).to_stream([str(box.write("a.wav", line(0)))], io.BytesIO())
    assert cause in problem


def test_json_lines_replace_only_those_of_the_same_recording(box):
    first, second = (str(box.write(f"{folder}/take.wav", line(0)[:RATE])) for folder in "ab")
    outcomes = [next(Batch(load_settings(), "jsonl").to_files([path], box.path)) for path in (first, first, second)]
    assert outcomes[:2] == [None, None]
    assert "--force" in outcomes[2]


def test_several_tiers_are_told_apart(box):
    tiers = '"IntervalTier" "words" 0 3 1 0.5 1 "hi" "IntervalTier" "phones" 0 3 2 0.5 0.7 "h" 0.7 1 "aɪ"'
    (box.path / "a.TextGrid").write_text(f'"ooTextFile" "TextGrid" 0 3 <exists> 2 {tiers}')
    text = box.run("analyze", box.write("a.wav", line(0)), "--tier=words", "--tier=phones")
    table = pandas.read_csv(io.StringIO(text))
    assert table[["tier", "label"]].values.tolist() == [["words", "hi"], ["phones", "h"], ["phones", "aɪ"]]


def test_a_channel_named_like_another_column_does_not_hide_it():
    layout = SimpleNamespace(groups=[Group(field, ["f1", "t", "F2"], "") for field in ("params", "std", "measures")])
    write_header(SimpleNamespace(layout=layout), 0, out := io.BytesIO())
    headings = out.getvalue().decode().split(",")
    assert len(set(headings)) == len(headings)
    assert {"f1", "f1-2", "t-2", "F2"} <= set(headings)


@pytest.mark.parametrize(("form", "stage"), [("rttm", "Mapper"), ("textgrid", "Mapper"), ("csv", "Identifier")])
def test_a_stage_that_cannot_change_the_output_is_not_run(box, monkeypatch, form, stage):
    monkeypatch.setenv("TRACTD_ADAPT", "false")  # or each unenrolled voice would get its own articulation model
    monkeypatch.setattr(f"tractd.analysis.analyser.{stage}", None)
    assert export(box.write("a.wav", line(0)), form).stat().st_size


@pytest.mark.parametrize("command", ["lipsync", "vowels", "identify"])
def test_only_naming_needs_the_speaker_model(box, monkeypatch, command):
    monkeypatch.setattr("tractd.models.speakers.load_system", None)
    done = CliRunner().invoke(app, [command, str(record(box.path / "words.wav"))])
    assert (done.exit_code == 0) == (command != "identify")


@pytest.mark.parametrize("seconds", [1.3, 4.8, 7.3, 31])
def test_the_spectrogram_is_in_step_with_the_clock(seconds):
    for share in (0.1, 0.5, 0.9):
        samples = np.zeros(round(seconds * RATE))
        samples[round(share * len(samples))] = 1
        levels = spectrogram(samples).max(axis=0)
        assert (levels.argmax() + 0.5) / len(levels) == pytest.approx(share, abs=max(0.004 / seconds, 1 / 2400))


def test_plot(home, talk):
    home.run("plot", talk[0], "--end", 6)
    assert imread(home.path / "my talk.png")[..., :3].std() > 0.1


def test_a_batch_survives_a_bad_file_and_overwrites_nothing(home):
    home.write("a/take.wav", line(0))
    cut = home.write("b/take.flac", line(1))
    cut.write_bytes(cut.read_bytes()[:-2000])
    (home.path / "b" / "broken.wav").write_text("not audio")
    (home.path / "b" / "notes.txt").write_text("stray")
    done = home.attempt("analyze", "a", "b", "--out", "out", "--format", "rttm", "--jobs", 2)
    assert done.returncode == 1
    assert all(words in done.stderr for words in ("broken.wav", "take.flac is cut short", "passed over 1 of"))
    written = {path.name: path.read_text().split()[1:8:6] for path in (home.path / "out").iterdir()}
    assert written == {"take.rttm": ["take", "Linda"], "take-2.rttm": ["take-2", "John"]}
    assert "--force" in home.refusal("analyze", "b/take.flac", "--out", "out", "--format", "rttm")
    assert "Linda" in (home.path / "out" / "take.rttm").read_text()


@pytest.mark.parametrize("seed", range(5))
def test_labels_never_collide(seed):
    labels = list(map(str, np.random.default_rng(seed).choice(["a", "A", "a-2", "a-3", "é", "e\u0301"], 20)))
    found = distinct(labels)
    assert len({label.casefold().replace("e\u0301", "é") for label in found}) == len(labels)
    assert all(new.startswith(old) for old, new in zip(labels, found, strict=True))
