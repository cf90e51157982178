"""Runs the programs and commands that the manual shows, and those that each released manual showed."""

import re
import shlex
import shutil
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

import numpy as np
import pytest
import soundfile
import typer
from praatio import textgrid
from typer.testing import CliRunner

from tests.harness import RATE, line
from tractd import demo
from tractd.cli.app import app
from tractd.models.articulation import tract
from tractd.models.articulation.synthesis import synthesise

ROOT = Path(__file__).parents[1]
PAGES = {str(path.relative_to(ROOT)): path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]}
for release in ROOT.glob("tests/released/*/programs.md"):
    for title, text in re.findall(r"(?ms)^## (.*?)$(.*?)(?=^## |\Z)", release.read_text()):
        PAGES[f"{title} of {release.parent.name}"] = text

# These need a microphone, systemd, the network, a running daemon or minutes of training, and have tests of their own.
# Here their options are only parsed.
NOT_RUN = re.compile(
    r"(run|ui|demo|listen|status|osc|wyoming|service|devices|learning|models get)\b.*"
    r"|(enroll|calibrate) \w+( --.*)?|train (?!.*--track-rate).*"
)


def blocks(text, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", text)


def programs(text):
    return tuple(block for block in blocks(text, "python") if "zmq" not in block and "Client(" not in block)


def subscribers(text):
    return {block for block in blocks(text, "python") if block not in programs(text)}


def commands(text):
    """The arguments of each call of tractd in a page's shell blocks."""
    found = []
    for script in blocks(text, "sh"):
        for one in script.replace("\\\n", "").replace('"$(which tractd)"', "tractd").splitlines():
            words = shlex.split(one, comments=True)
            if "tractd" in words and not {"journalctl", "systemctl", "pipx"} & set(words):
                arguments = words[words.index("tractd") + 1 :]
                found.append(tuple(takewhile(lambda word: word not in (">", "|", "&&", "&"), arguments)))
    return tuple(found)


def each_page(contents):
    """Pages with the same contents are tested once."""
    titles = {found: title for title, text in sorted(PAGES.items(), reverse=True) if (found := contents(text))}
    return pytest.mark.parametrize("page", titles, ids=titles.values())


def write_aligned(path, vowels):
    """Synthetic vowels, each a word of its own, beside a TextGrid as an aligner writes it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    sounds = [np.pad(synthesise(tract.VOWELS[ipa], 0.4), RATE // 5) for ipa in vowels.values()]
    soundfile.write(path, np.concatenate(sounds), RATE)
    grid = textgrid.Textgrid(0, 0.8 * len(vowels))
    for tier in ("words", "phones", "vowels"):
        intervals = [(0.8 * number + 0.2, 0.8 * number + 0.6, label) for number, label in enumerate(vowels)]
        grid.addTier(textgrid.IntervalTier(tier, intervals, 0, grid.maxTimestamp))
    grid.save(str(path.with_suffix(".TextGrid")), "long_textgrid", includeBlankSpaces=True)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """The files that the manual's examples name. All are synthetic."""
    folder = tmp_path_factory.mktemp("manual")
    for name in ("talk.wav", "talk.flac", "speech.wav", "message.wav", "more.wav", "interview.wav"):
        soundfile.write(folder / name, line(2), RATE)
    shutil.copytree(demo.VOICES, folder / "people")
    for name in ("corpus", "words"):
        write_aligned(folder / name / "one.wav", {"IY1": "i", "AA1": "ɑ", "UW1": "u"})
    (folder / "ema").mkdir()
    for sentence in range(5):
        shapes = np.random.default_rng(sentence).permutation(list(tract.VOWELS.values()))
        soundfile.write(folder / "ema" / f"s{sentence}.wav", synthesise(shapes, 2.0), RATE)
        track = [np.interp(np.arange(400) / 400, np.linspace(0, 1, len(shapes)), column) for column in shapes.T[:2]]
        np.savetxt(folder / "ema" / f"s{sentence}.csv", np.transpose(track), "%.3f", ",", header="tip_x,tip_y")
    shutil.copytree(folder / "ema", folder / "bo", ignore=shutil.ignore_patterns("*.csv"))
    return folder


@pytest.fixture
def workspace(home, inputs, monkeypatch):
    shutil.copytree(inputs, home.path, dirs_exist_ok=True)
    monkeypatch.chdir(home.path)
    return home


@each_page(programs)
def test_python_programs_run(page, workspace):
    namespace = {}
    for program in page:
        exec(program, namespace)


def test_subscribers_print_what_the_daemon_publishes(home):
    home.daemon().play(line(0)).heard.wait_for("status")
    codes = set().union(*map(subscribers, PAGES.values()))
    running = [home.spawn([sys.executable, "-u", "-c", code], stdout=subprocess.PIPE) for code in codes]
    assert len(running) >= 2
    for process in running:
        assert any(re.search(rb"\d\.\d", text) for text in process.stdout)


@each_page(commands)
def test_commands_run_or_at_least_parse(page, workspace):
    for arguments in page:
        if NOT_RUN.fullmatch(" ".join(arguments)):
            command, rest = typer.main.get_command(app), list(arguments)
            while rest and rest[0] in getattr(command, "commands", {}):
                command = command.commands[rest.pop(0)]
            command.make_context("tractd", rest)
        else:
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert result.exit_code == 0, (arguments, result.stderr)
