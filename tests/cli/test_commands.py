import os
import subprocess
import sys
import zipfile
from pathlib import Path

import typer

import tractd
from tests.harness import TRACTD, line
from tractd.cli.app import app


def all_commands(command):
    yield command
    for inner in getattr(command, "commands", {}).values():
        yield from all_commands(inner)


def test_every_command_has_an_example():
    assert all("Example: tractd" in command.help for command in all_commands(typer.main.get_command(app)))


def test_help_loads_nothing_heavy(box):
    box.env["PYTHONPROFILEIMPORTTIME"] = "1"
    done = box.attempt("--help")
    assert "analyze" in done.stdout
    assert not {"numpy", "rich", "zmq"} & {text.rpartition("|")[2].strip() for text in done.stderr.splitlines()}


def test_version_and_completion(box):
    assert box.run("--version") == f"tractd {tractd.__version__}\n"
    box.env |= {"_TRACTD_COMPLETE": "complete_bash", "COMP_WORDS": "tractd speakers fo", "COMP_CWORD": "2"}
    assert box.run().split() == ["forget"]


def test_the_demo_names_two_voices_and_not_the_third(box):
    box.configure("threshold = 0.999999")  # the user's own settings and store play no part
    lines = box.run("demo").splitlines()
    turns = [text.split(" s  ")[1].split(" (")[0] for text in lines if text.startswith("turn")]
    assert turns == ["Linda", "John", "Speaker 1", "Linda", "John"]
    assert sum("F1" in text and "jaw" in text for text in lines) > 5
    assert all(any(sounds in text for text in lines) for sounds in ("p/b/m", "s/z", "k/g"))
    assert not box.store.exists()


def test_identify_answers_for_each_file_as_given(home):
    names = ["./a b.wav", os.fsdecode(b"caf\xe9.wav"), "stranger.wav", "silence.wav"]
    for name, samples in zip(names, [line(0), line(1), line(2), 0 * line(2)], strict=True):
        home.write("next.wav", samples).rename(home.path / name)
    answers = home.json("identify", *names, "--json")
    assert [answer["name"] for answer in answers] == ["Linda", "John", None, None]
    assert answers[0]["file"] == "./a b.wav"
    assert [len(answer["scores"]) for answer in answers] == [2, 2, 2, 0]


def test_a_closed_pipe_ends_a_command_quietly(box):
    process = box.spawn(
        [*TRACTD, "analyze", box.write("a.wav", line(0))], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    process.stdout.read(10)
    process.stdout.close()
    assert (process.wait(40), process.stderr.read()) == (0, b"")


def test_the_wheel_is_small_and_works_by_itself(box):
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", box.path], cwd=root, check=True)
    [wheel] = box.path.glob("*.whl")
    assert wheel.stat().st_size < 12e6
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(box.path)  # ahead of the checkout on the path
    shipped = {path.relative_to(box.path) for path in (box.path / "tractd").rglob("*")}
    wanted = {path.relative_to(root) for path in (root / "tractd").rglob("*") if "__pycache__" not in path.parts}
    assert wanted <= shipped
    assert "Type=notify" in box.run("service", "install", "--print")
