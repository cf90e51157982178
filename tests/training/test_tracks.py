import numpy as np
import pytest

from tractd.errors import TractdError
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
    names, values = read_track(tmp_path / "a.csv")
    assert names == ["tip_x", "tip_y"]
    np.testing.assert_array_equal(values, VALUES)
    np.testing.assert_array_equal(read_track(tmp_path / "a.csv", ["Tip Y"])[1], VALUES[:, 1:])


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
        ("a.csv", b"x,x\n1,2\n", "needs one channel 'x'"),
        ("a.csv", "x,y\n1,2\n".encode("utf-16"), "UTF-8"),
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
