import os
import resource

import pytest
from typer.testing import CliRunner

from tests.aligned import record
from tractd.cli.app import app
from tractd.exports.whole_file import whole_file


@pytest.mark.parametrize(
    "command", ["lipsync --format oculus --out old.csv", "vowels --force --out old.csv", "plot --out old.png"]
)
def test_a_full_disk_leaves_the_old_file_as_it_was(box, monkeypatch, command):
    recording, old = record(box.path / "a.wav"), box.path / "out" / command.split()[-1]
    old.parent.mkdir()
    monkeypatch.chdir(old.parent)
    arguments = [*command.split(), str(recording)]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    before, usual = old.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) - 1, usual[1]))
    try:
        done = CliRunner().invoke(app, arguments)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert done.exit_code == 1 and "the disk" in done.stderr
    assert list(old.parent.iterdir()) == [old] and old.read_bytes() == before


def test_a_link_and_a_pipe_are_written_through(tmp_path):
    (link := tmp_path / "link").symlink_to("real")
    with whole_file(link) as draft:
        draft.write_text("cues")
    assert link.is_symlink() and (tmp_path / "real").read_text() == "cues"
    os.mkfifo(pipe := tmp_path / "pipe")
    with whole_file(pipe) as draft:
        assert draft == pipe
    assert pipe.is_fifo()
