import json

import numpy as np
import pytest

from tractd.protocol.line_templates import (
    INDEX,
    LABEL,
    SECONDS,
    UNIX_TIME,
    LineTemplates,
    Value,
    message_line,
    number,
    padded,
)
from tractd.protocol.messages import Turn


def written(values, decimals, name=None):
    templates = LineTemplates([message_line(Turn(1, "s", number(0, decimals), number(SECONDS, 4), name, 0.5))])
    table = np.column_stack([values, np.arange(len(values)), np.zeros(len(values))])
    return [json.loads(line) for line in templates.fill(table, 0.0).splitlines()]


@pytest.mark.parametrize("decimals", range(7))
def test_numbers_of_any_size_are_written_as_rounding_leaves_them(decimals):
    rng = np.random.default_rng(decimals)
    values = np.append(rng.normal(size=5000) * 10.0 ** rng.integers(-8, 9, 5000), [0, -0.0, 1, -10, 100, 0.9999999])
    found = [message["start"] for message in written(values, decimals)]
    assert found == np.round(values, decimals).tolist()
    assert {type(value) for value in found} == {float if decimals else int}


def test_what_json_cannot_hold_is_null():
    assert [message["start"] for message in written([np.nan, np.inf, -1e300, 2.5], 3)] == [None, None, None, 2.5]


def test_the_longest_numbers_fit():
    assert {message["start"] for message in written([-9.99e11] * 50, 6)} == {-9.99e11}


@pytest.mark.parametrize("name", ["\x000 3\x00", 'a "b"\n', "Zoë %d"])
def test_a_name_stays_text(name):
    assert [message["name"] for message in written([1.0, 2.0], 1, name)] == [name, name]


@pytest.mark.parametrize("label", [b"", b"\0", b"x" * 16, b"a long path/" * 50])
def test_a_line_of_cells_holds_its_label_and_leaves_what_is_unknown_empty(label):
    templates = LineTemplates([[Value(LABEL), b",", Value(0, 3), b",", Value(1, 6), b"\n"]], unknown=b"")
    table = np.array([[np.nan, 1002003.00005, 0, 0], [-0.0004, -0.12, 1, 0]])
    assert templates.fill(table, label=padded(label)) == b"%b,,1002003.00005\n%b,0.0,-0.12\n" % (label, label)


def test_each_row_fills_its_own_variant_with_its_own_times():
    variants = [Turn(1, "s", number(INDEX, 0), number(SECONDS, 4), name, 0.5, number(UNIX_TIME, 6)) for name in "ab"]
    lines = (
        LineTemplates(list(map(message_line, variants))).fill(np.array([[7, 1], [8_640_000, 0.0]]), 1.8e9).splitlines()
    )
    found = [(one["name"], one["start"], one["end"], one["time"]) for one in map(json.loads, lines)]
    assert found == [("b", 7, 0.0825, 1_800_000_000.0825), ("a", 8_640_000, 86_400.0125, 1_800_086_400.0125)]
