import json
import time

import pytest
from typer.testing import CliRunner

from tests.harness import RATE, line
from tests.practice.sounds import held, in_turn
from tractd.cli.app import app
from tractd.profiles.practice_records import Measures, TryRecord
from tractd.profiles.store import Store
from tractd.profiles.store_requests import AddPractice


def practice(*arguments):
    return CliRunner().invoke(app, ["practice", *map(str, arguments)])


def test_judge_gives_a_line_for_each_try_and_goes_on_past_a_bad_file(box):
    path = box.write("homework.wav", in_turn(held("IY"), held("AA")))
    done = practice("judge", box.path / "missing.wav", path, "--target", "heed", "--json")
    lines = list(map(json.loads, done.stdout.splitlines()))
    assert [(one["file"], one["match"]) for one in lines] == [(str(path), True), (str(path), False)]
    assert (lines[1]["start"], lines[1]["end"]) == pytest.approx((1.5, 2.0), abs=0.08)
    assert "more like" in lines[1]["advice"]
    assert (done.exit_code, "missing.wav" in done.stderr) == (1, True)
    assert not box.store.exists()


def test_judge_leaves_out_another_talker(home):
    path = home.write("homework.wav", in_turn(line(1)[: RATE // 2], line(0)[: RATE // 2]))
    done = practice("judge", path, "--target", "r", "--speaker", "linda", "--json")
    assert [json.loads(one)["start"] > 1 for one in done.stdout.splitlines()] == [True]
    assert "1 of 2 tries were not Linda's" in done.stderr


def test_progress_export_remove_and_clear(home):
    store, now = Store(home.store), time.time()
    tries = [TryRecord(now - 86400 * days, "S", verdict, Measures(2)) for days, verdict in ((14, "miss"), (0, "match"))]
    store.apply(AddPractice(store.entries()[1].token, tries))
    assert [json.loads(one)["matches"] for one in practice("progress", "Linda", "--json").stdout.splitlines()] == [0, 1]
    for table, rows in (("tries", 2), ("progress", 2), ("session", 1)):
        assert practice("export", "Linda", "--table", table).stdout.count("“s” as in sun") == rows
    when = practice("export", "Linda").stdout.splitlines()[1].split(",")[2].strip('"')
    assert "no try at 2001" in practice("remove", "Linda", when, "2001-01-01 10:00:00").stderr
    assert practice("remove", "Linda", when).stdout == "Removed 1 of 2 tries.\n"
    assert store.tries("Linda") == tries[1:]
    assert practice("clear", "Linda").exit_code == 0
    assert "no stored tries" in practice("progress", "Linda").stderr
