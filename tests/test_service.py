import getpass
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import line
from tractd import service

ROOT = Path(__file__).parents[1]


def verify(box, text):
    unit = box.path / "tractd.service"
    unit.write_text(text)
    command = ["systemd-analyze", "verify", "--recursive-errors=no", unit]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.needs("systemd-analyze")
@pytest.mark.parametrize("kind", ["user", "system"])
def test_systemd_accepts_the_unit(box, kind, monkeypatch):
    awkward = box.path / "my 100% env" / "python"
    awkward.parent.mkdir()
    awkward.symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(awkward))
    text = service.unit_text(getpass.getuser() if kind == "system" else None)
    done = verify(box, text)
    assert done.returncode == 0, done.stderr
    assert verify(box, text.replace("WatchdogSec", "WatchdogSecs")).returncode != 0
    shipped = (ROOT / "systemd" / kind / "tractd.service").read_text()
    changed = {text.partition("=")[0] for text in set(shipped.splitlines()) - set(text.splitlines())}
    assert changed <= {"ExecStart", "User", "ReadWritePaths"}


@pytest.mark.needs("systemd-analyze")
@pytest.mark.parametrize("system", [[], ["--system", "--account", getpass.getuser()]])
def test_the_proxys_unit_has_its_options_and_none_of_the_daemons_needs(box, system):
    text = box.run("service", "install", "--print", "--wyoming", "--asr", "unix:///run/$a 100%", "--tag", *system)
    assert verify(box, text).returncode == 0
    assert '-m tractd wyoming "--uri=tcp://127.0.0.1:10301" "--asr=unix:///run/$$a 100%%" "--tag"\n' in text
    assert "NoNewPrivileges=yes" in text
    assert not any(word in text for word in ("Watchdog", "RuntimeDirectory", "alsa", "ExecReload"))


def test_the_system_unit_loads_the_sound_module_before_its_devices_are_allowed():
    unit = [text.partition("=") for text in service.unit_text(getpass.getuser()).splitlines()]
    assert {key for key, _, value in unit if "modprobe@snd.service" in value.split()} == {"Wants", "After"}


def test_install_and_uninstall_drive_systemctl(box):
    fake = box.path / "bin" / "systemctl"
    fake.parent.mkdir()
    fake.write_text(f'#!/bin/sh\necho "$@" >> {box.path}/calls\n')
    fake.chmod(0o755)
    box.env["PATH"] = f"{fake.parent}:{box.env['PATH']}"
    unit = box.path / "config" / "systemd" / "user" / "tractd.service"

    box.run("service", "install")
    assert f'ExecStart="{sys.executable}"' in unit.read_text()
    assert f"TRACTD_STATE_DIR={box.store.parent}" in unit.read_text()
    box.run("service", "install", "--wyoming")
    box.run("service", "uninstall")
    assert [path.name for path in unit.parent.iterdir()] == ["tractd-wyoming.service"]
    box.run("service", "uninstall", "--wyoming")
    assert not any(unit.parent.iterdir())
    calls = (box.path / "calls").read_text().splitlines()
    assert {"--user enable tractd.service", "--user disable --now tractd.service"} <= set(calls)


def test_notifications_on_a_real_socket(box):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(box.path / "notify"))
        manager.settimeout(40)
        box.env |= {"NOTIFY_SOCKET": str(box.path / "notify"), "JOURNAL_STREAM": "0:0"}

        def expect(word):
            while word not in manager.recv(4096).decode().split("\n"):
                pass

        daemon = box.daemon().play(line(0))
        for word in ("READY=1", "WATCHDOG=1", "STATUS=listening"):
            expect(word)
        daemon.process.send_signal(signal.SIGHUP)
        for word in ("RELOADING=1", "READY=1"):
            expect(word)
        daemon.finish(signal.SIGTERM)
        expect("STOPPING=1")
    assert "<6>settings reloaded" in daemon.log
