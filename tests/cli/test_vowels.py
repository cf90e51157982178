import csv
from itertools import combinations

import numpy as np
import soundfile
from typer.testing import CliRunner

from tests.aligned import WOMAN, WORDS, record, say, write
from tractd import measure_vowels
from tractd.analysis.vowels.vowel_space import Midpoints
from tractd.cli.app import app
from tractd.exports.vowel_chart import COVERED_SHARE, chart, ellipse


def vowels(*arguments):
    return CliRunner().invoke(app, ["vowels", *map(str, arguments)])


def test_a_corpus_becomes_a_table_and_charts(tmp_path):
    corpus, out = tmp_path / "corpus", tmp_path / "tokens.csv"
    samples, words, phones = say(list(WORDS) * 4, WOMAN)
    words[0] = (*words[0][:2], '=1+"é",2')
    good = [write(corpus / "a.wav", samples, {"../$x^ - words": words, "../$x^ - phones": phones})]
    good.append(record(corpus / "bo.wav"))
    soundfile.write(corpus / "unaligned.wav", samples, 16000)
    record(corpus / "broken.wav").write_bytes(b"RIFF")

    done = vowels(corpus, "--out", out, "--plot")
    assert done.exit_code == 1
    assert all(text in done.stderr for text in ("unaligned.wav has no TextGrid", "broken.wav", "15 vowels by 2"))
    assert sorted(path.name for path in (tmp_path / "tokens-charts").iterdir()) == ["____x_.pdf", "bo.pdf"]
    with out.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (rows[0]["word"], rows[0]["stress"], rows[0]["start"]) == ('\'=1+"é",2', "1", "0.15")
    table = measure_vowels(good)
    assert list(table) == list(rows[0])
    for name, column in table.items():
        if column.dtype != object:
            np.testing.assert_allclose([float(row[name] or "nan") for row in rows], column, err_msg=name)

    before = out.read_bytes()
    assert "--force" in vowels(good[1], "--out", out).stderr
    assert vowels(corpus / "unaligned.wav", "--out", out, "--force").exit_code == 1
    assert out.read_bytes() == before


def test_jobs_make_no_difference(tmp_path):
    record(tmp_path / "bo-1.wav"), record(tmp_path / "bo-2.wav", ["hod"]), record(tmp_path / "cy-1.wav", voice=WOMAN)
    alone, together = (vowels(tmp_path, "--speakers", 2, "--jobs", jobs).stdout for jobs in (1, 2))
    assert alone == together and alone.count("\n") == 8


def test_an_ellipse_holds_its_share_of_tokens():
    from matplotlib.path import Path

    points = np.random.default_rng(0).multivariate_normal([7, 6], [[4, 1.5], [1.5, 1]], 5000)
    assert abs(Path(ellipse(points)).contains_points(points).mean() - COVERED_SHARE) < 0.02


def test_the_labels_of_merged_vowels_do_not_cover_each_other():
    midpoints = Midpoints()
    for vowel, hz in {
        "IY": (300, 2300),
        "UW": (320, 900),
        "AA": (700, 1200),
        "AO": (700, 1200),
        "AW": (690, 1230),
    }.items():
        midpoints.add(vowel, vowel, (*hz, 2800))
    figure = chart("Bo", midpoints.vowel_space())
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in figure.axes[0].texts]
    assert len(boxes) == 5 and not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert chart("Nobody", Midpoints().vowel_space()).axes[0].get_title("left") == "Nobody  (n = 0)"
