"""`tractd ui` and `tractd demo --ui` as processes."""

import os
import signal
import stat
import subprocess
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

import numpy as np
import psutil

from tests.harness import PATIENCE, RATE, TRACTD, wait_until
from tractd import demo


def start(box, *arguments):
    """The process, the address that it prints, and the file in which its browser notes its arguments."""
    browser, opened = box.path / "browser", box.path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$@" > {opened}.part && mv {opened}.part {opened}\n')
    browser.chmod(0o700)
    box.env["BROWSER"] = str(browser)
    process = box.spawn([*TRACTD, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    address = process.stdout.readline().strip()
    assert address.startswith("http://127.0.0.1:"), process.stderr.read()
    return process, address, opened


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_starts_a_daemon_keeps_the_token_private_and_ends_both_on_ctrl_c(box):
    heard = box.subscribe()
    ui, address, opened = start(box, "ui", "--input", demo.CONVERSATION)
    heard.wait_for("articulation")
    wait_until(opened.exists)
    redirect = Path(urlsplit(opened.read_text().strip()).path)
    assert address in redirect.read_text()
    assert stat.S_IMODE(redirect.stat().st_mode) == 0o600
    token, family = urlsplit(address).path.strip("/"), [ui, *ui.children(recursive=True)]
    assert token not in opened.read_text() + str([p.cmdline() for p in family if not has_ended(p)])
    assert "already running" in box.refusal("ui", "--input", demo.CONVERSATION)

    os.killpg(ui.pid, signal.SIGINT)
    assert ui.wait(PATIENCE) == 0
    assert all(map(has_ended, family))
    assert "Traceback" not in ui.stderr.read()
    assert not redirect.exists()


def test_its_daemon_does_not_outlive_a_kill(box):
    ui, _, opened = start(box, "ui", "--no-browser", "--input", box.write("long.flac", np.zeros(3 * PATIENCE * RATE)))
    [daemon] = ui.children()
    ui.kill()
    wait_until(lambda: has_ended(daemon))
    assert not opened.exists()


def test_it_outlives_its_daemon_and_starts_another(box):
    heard = box.subscribe()
    ui, address, _ = start(box, "ui", "--no-browser", "--input", demo.CONVERSATION)
    first_stream = heard.wait_for("features")["stream"]
    ui.children()[0].kill()
    heard.wait_for("features", lambda message: message["stream"] != first_stream)
    assert urlopen(address).status == 200


def test_it_fails_when_its_daemon_does(box):
    done = box.attempt("ui", "--no-browser", "--input", "missing.wav")
    assert (done.returncode, done.stdout) == (1, "")
    assert "missing.wav" in done.stderr


def test_the_demo_shows_the_page_until_sigterm(box):
    process, _, _ = start(box, "demo", "--ui")
    family = process.children(recursive=True)
    process.terminate()
    assert process.wait(PATIENCE) == 0
    assert family
    assert all(map(has_ended, family))
    assert "Traceback" not in process.stderr.read()
