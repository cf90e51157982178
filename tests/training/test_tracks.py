import numpy as np
import pytest
import soundfile

from tractd.errors import TractdError
from tractd.training.articulatory_corpus import read_corpus
from tractd.training.tracks import at_times, read_track

VALUES = np.array([[1.5, -2], [np.nan, 3], [4, 5.25]])


@pytest.mark.parametrize(
    "text",
    [
        "tip_x,tip_y\n1.5,-2\n,3\n4,5.25\n",
        "\ufefftime [s],tip_x,tip_y\r\n0,1.5,-2\r\n0.1,NaN,3\r\n0.2,4,5.25\r\n\r\n",
        ",tip_x,tip_y\n0,1.5,-2\n1,NA,3\n2,4,5.25",
        "sep=;\ntip_x;tip_y\n1,5;−2\n#N/A;3\n4;5,25\n;\n",
        "Subject 3\n\ntongue,tongue\ntip_x,tip_y\nmm,mm\n1.5,-2\ninf,3\n4,5.25\n",
        "tip_x\ttip_y\n-\t-\n1.5\t-2\n-\t3\n4\t5.25\n",
        "#tip_x tip_y\n  1.5e0   -2\n  nan   3\n  4   5.25\n",
        "# tip_x tip_y\n1.5 -2\nnan 3\n4 5.25\n",
        '"tip_x", "tip_y",\n"1.5", "-2",\n"", "3",\n"4", "5.25",\n',
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    names, values, _ = read_track(tmp_path / "a.csv")
    assert names == ["tip_x", "tip_y"]
    np.testing.assert_array_equal(values, VALUES)
    np.testing.assert_array_equal(read_track(tmp_path / "a.csv", ["Tip Y"])[1], VALUES[:, 1:])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings(tmp_path, encoding):
    (tmp_path / "a.csv").write_text("Rücken\tlèvre\n1\t2\n", encoding)
    assert read_track(tmp_path / "a.csv").channels == ["Rücken", "lèvre"]


def test_columns_that_share_a_name_can_be_chosen(tmp_path):
    (path := tmp_path / "a.csv").write_text("x,y,X\n1,2,3\n")
    assert read_track(path).channels == ["x-1", "y", "X-2"]
    assert read_track(path, ["x-2", "y"]).values.tolist() == [[3, 2]]
    with pytest.raises(TractdError, match="needs one channel 'x' and has x-1, y, X-2"):
        read_track(path, ["x"])


ROWS = np.arange(300)
CLOCKS = {
    "Unnamed: 0": ROWS,
    "sec": ROWS / 200,
    "Zeit": (ROWS / 200).round(2),
    "time_stamp": 1.7e9 + (ROWS + np.random.default_rng(0).uniform(-0.4, 0.4, 300)) / 200,
    "rows lost": np.where(ROWS > 100, ROWS + 50, ROWS) * 5,
    "Uhr": [f"12:00:{row / 200:06.3f}" for row in ROWS],
}


@pytest.mark.parametrize("name", CLOCKS)
def test_a_clock_is_known_by_its_values(tmp_path, name):
    glide, swing = -np.cos(np.pi * ROWS / 300), np.sin(ROWS / 20)
    rows = "".join(f"{a},{clock},{b}\n" for a, clock, b in zip(glide, CLOCKS[name], swing, strict=True))
    (tmp_path / "a.csv").write_text(f"glide,{name},swing\n{rows}")
    assert read_track(tmp_path / "a.csv").channels == ["glide", "swing"]


def test_a_clock_with_no_header_needs_no_name(tmp_path):
    np.save(tmp_path / "a.npy", np.column_stack([ROWS / 200, np.sin(ROWS)]))
    assert read_track(tmp_path / "a.npy").channels == ["ch2"]
    np.testing.assert_array_equal(read_track(tmp_path / "a.npy", ["jaw"]).values[:, 0], np.sin(ROWS))


@pytest.mark.parametrize(
    ("rate", "margins", "clock", "cause"),
    [
        (200, (0, 0, 0), False, None),
        (200, (0.3, 0.3, 0.3), False, None),
        (200, (0.4, 0.1, 0.3), True, None),
        (200, (0.4, 0.1, 0.3), False, "column of seconds"),
        (250, (0, 0, 0), False, "200 would fit"),
        (190, (0, 0, 0), False, "200 would fit"),
        (196, (0, 0, 0), True, "gives 200 samples a second"),
        (100, (0, 0, 0), False, "lasts 3.0 s and its recording 1.5 s"),
    ],
)
def test_tracks_must_fit_their_recordings(tmp_path, rate, margins, clock, cause):
    for seconds, margin in zip((1, 1.5, 2), margins, strict=True):
        soundfile.write(tmp_path / f"{seconds}.wav", np.zeros(round(16000 * seconds)), 16000)
        times = np.arange(round(200 * (seconds + margin))) / 200
        np.save(tmp_path / f"{seconds}.npy", np.column_stack([np.sin(30 * times), *[times] * clock]))
    (tmp_path / "2.txt").write_text("Grüße\r\n", "latin-1")
    if cause:
        with pytest.raises(TractdError, match=cause):
            read_corpus(tmp_path, rate, 0, None, lambda *_: None)
    else:
        assert read_corpus(tmp_path, rate, 0, None, lambda *_: None)[1][-1].text == "Grüße"


def test_dropouts_keep_their_place_in_time(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n,\nnan,nan\n1,2\n0,0\n,\n3,4\n")
    assert list(np.isnan(read_track(tmp_path / "a.csv")[1]).all(axis=1)) == [True, True, False, True, True, False]


@pytest.mark.parametrize("array", [VALUES, VALUES.T, VALUES[:, None], VALUES.view([("x", float), ("y", float)])[:, 0]])
def test_arrays_in_any_layout(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    np.testing.assert_array_equal(read_track(tmp_path / "a.npy", ["x", "y"])[1], VALUES)


@pytest.mark.parametrize("text", ["1,2,3\n4,5,6\n", "0,1,2\n1,2,3\n4,5,6\n", ",0,1,2\n0,1,2,3\n1,4,5,6\n"])
def test_unnamed_columns_are_chosen_by_number(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert read_track(tmp_path / "a.csv", ["ch3", "ch1"])[1].tolist() == [[3, 1], [6, 4]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "no rows"),
        ("a.csv", b"x,y\n", "no rows"),
        ("a.csv", b"x,y\nabout 1,2\n3,4\n", "line 2 .* 'about 1' for x"),
        ("a.csv", b"x,y\n1,2\n3,4,5\n", "line 3"),
        ("a.npy", b"x,y\n1,2\n", "cannot read"),
    ],
)
def test_bad_tracks_are_refused_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(TractdError, match=cause):
        read_track(tmp_path / name)


def test_pickles_are_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}], object))
    with pytest.raises(TractdError, match="cannot read"):
        read_track(tmp_path / "a.npy")


def test_short_dropouts_are_bridged_and_long_ones_are_not():
    ramp = np.arange(100.0)[:, None]
    ramp[10:13] = ramp[50:60] = np.nan
    found = at_times(ramp, 100, np.array([-0.01, 0.055, 0.11, 0.55, 0.7, 1.2]))[:, 0]
    np.testing.assert_allclose(found, [np.nan, 5.5, 11, np.nan, 70, np.nan])
