"""Real tractd processes in a folder of their own, seen from outside."""

import contextlib
import json
import os
import signal
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import soundfile
import zmq
from zmq.utils.monitor import recv_monitor_message

from tractd import demo

RATE = 16000
TRACTD = [sys.executable, "-m", "tractd"]
PATIENCE = 120  # seconds; only a failing test waits this long
SCRIPT = json.loads(demo.SCRIPT.read_text())
WHEN_NAMED = """
from tractd import system
def name_process(name, name_process=system.name_process):
    name_process(name)
    if name == {role!r}:
        exec({code!r}, {{}})
system.name_process = name_process
"""


def conversation():
    return soundfile.read(demo.CONVERSATION, dtype="float32")[0]


def line(number):
    """One line of the demo's conversation: 0 and 3 are Linda's, 1 and 4 John's, 2 a stranger's."""
    return conversation()[round(SCRIPT[number]["start"] * RATE) : round(SCRIPT[number]["end"] * RATE)]


def wav_header(rate=RATE, channels=1, bits=16, kind=1, size=2**32 - 1):
    frame = channels * bits // 8
    fields = b"RIFF", size, b"WAVE", b"fmt ", 16, kind, channels, rate, rate * frame, frame, bits, b"data", size
    return struct.pack("<4sI4s4sIHHIIHH4sI", *fields)


def pcm(samples):
    return np.round(np.clip(samples, -1, 32767 / 32768) * 32768).astype("<i2").tobytes()


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


class Sandbox:
    """A home, settings file, store and runtime folder that nothing else uses."""

    def __init__(self, path):
        self.path = Path(path)
        self.store = self.path / "state" / "profiles.sqlite"
        self.config = self.path / "config" / "tractd" / "config.toml"
        self.endpoint = f"ipc://{self.path}/tractd/stream"
        self.variables = {
            "TRACTD_STATE_DIR": str(self.store.parent),
            "XDG_CONFIG_HOME": str(self.path / "config"),
            "XDG_DATA_HOME": str(self.path / "data"),
            "XDG_RUNTIME_DIR": str(self.path),
        }
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("TRACTD_", "NOTIFY_"))}
        self.env = inherited | self.variables | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        self._cleanup = contextlib.ExitStack()

    def attempt(self, *arguments, **options):
        options = {"stdin": subprocess.DEVNULL, "text": True} | options if "input" not in options else options
        command = [*TRACTD, *map(str, arguments)]
        return subprocess.run(
            command, env=self.env, cwd=self.path, capture_output=True, timeout=3 * PATIENCE, **options
        )

    def run(self, *arguments):
        done = self.attempt(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *arguments):
        return [json.loads(text) for text in self.run(*arguments).splitlines()]

    def refusal(self, *arguments, **options):
        """The one line with which a command fails."""
        done = self.attempt(*arguments, **options)
        assert done.returncode == 1, done.stderr
        [text] = [text for text in os.fsdecode(done.stderr).splitlines() if "only the first start" not in text]
        return text

    def write(self, name, samples, rate=RATE, **options):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples, rate, **options)
        return path

    def configure(self, text):
        self.config.parent.mkdir(parents=True, exist_ok=True)
        self.config.write_text(text)

    def patch_python(self, code, role=None):
        """Have each Python that is started from now on run this first, or each worker of a role."""
        with (self.path / "sitecustomize.py").open("a") as file:
            file.write(WHEN_NAMED.format(code=code, role=role) if role else f"{code}\n")
        self.env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(self.path), self.env.get("PYTHONPATH")]))

    def spawn(self, command, **options):
        """Start any program, to be killed at the end of the test."""
        process = psutil.Popen(list(map(str, command)), env=self.env, cwd=self.path, start_new_session=True, **options)
        self._cleanup.callback(_kill, process)
        return process

    def subscribe(self, endpoint=None, **options):
        return self._cleanup.enter_context(contextlib.closing(Subscriber(endpoint or self.endpoint, **options)))

    def daemon(self, *arguments, source="-", prefix=()):
        """`tractd run` with a subscriber. With the default source, give it audio through `feed` or `play`."""
        return Daemon(self, [*prefix, *TRACTD, "run", *(["--input", source] if source else []), *arguments])

    def close(self):
        self._cleanup.close()


def _kill(process):
    if process.poll() is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Subscriber:
    """Plain pyzmq. `seen` keeps every message received."""

    def __init__(self, endpoint, **options):
        self.seen = []
        self.socket = zmq.Context.instance().socket(zmq.SUB)
        for name, value in {"linger": 0, "rcvhwm": 0, "reconnect_ivl": 10, **options}.items():
            setattr(self.socket, name, value)
        self.socket.subscribe(b"")
        self._connections = self.socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED)
        self.socket.connect(endpoint)

    def receive(self):
        topic, body = self.socket.recv_multipart()
        self.seen.append(json.loads(body))
        assert topic.decode() == self.seen[-1]["topic"]
        return self.seen[-1]

    def wait_for(self, topic, condition=None, **fields):
        """The next message of that topic that meets the condition and has these values."""
        deadline = time.monotonic() + PATIENCE
        while self.socket.poll(max(0, 1000 * (deadline - time.monotonic()))):
            message = self.receive()
            if message["topic"] == topic and fields.items() <= message.items() and (condition or bool)(message):
                return message
        raise AssertionError(f"no such {topic} message; the last status was {self.of('status')[-1:]}")

    def drain(self, quiet_ms=0):
        while self.socket.poll(quiet_ms):
            self.receive()

    def drain_to_the_end(self):
        """Take in all that a daemon sent before it exited."""
        connected = False
        while self._connections.poll(1000 * PATIENCE if connected else 0):
            connected = recv_monitor_message(self._connections)["event"] != zmq.EVENT_DISCONNECTED
        self.drain()

    def of(self, topic):
        return [message for message in self.seen if message["topic"] == topic]

    def close(self):
        if not self.socket.closed:
            self.socket.disable_monitor()
        self._connections.close(0)
        self.socket.close()


class Daemon:
    def __init__(self, box, command):
        self.heard = box.subscribe()
        self._log = box.path / f"daemon-{time.monotonic_ns()}.log"
        with self._log.open("wb") as log:
            self.process = box.spawn(command, stdin=subprocess.PIPE, stderr=log, bufsize=0)
        self._header = wav_header()
        self._playing = threading.Event()

    @property
    def log(self):
        return self._log.read_text()

    def feed(self, samples):
        """As fast as the pipe takes them."""
        header, self._header = self._header, b""
        self.process.stdin.write(header + pcm(samples))

    def play(self, samples, speed=1):
        """Over and over in the background, in 10 ms blocks, until the daemon ends or this is called again."""
        self._playing.set()
        self._playing = stop = threading.Event()

        def loop():
            due, step = time.monotonic(), speed * RATE // 100
            with contextlib.suppress(BrokenPipeError, ValueError):
                while True:
                    for start in range(0, len(samples), step):
                        due += 0.01
                        if stop.wait(max(0, due - time.monotonic())):
                            return
                        self.feed(samples[start : start + step])

        threading.Thread(target=loop, daemon=True).start()
        return self

    def worker(self, role):
        return wait_until(lambda: self.workers().get(role))

    def family(self):
        return [self.process, *self.process.children(recursive=True)]

    def workers(self):
        """Those that run at this moment, by role."""
        found = {}
        for process in self.family():
            with contextlib.suppress(psutil.Error):
                found[process.name()] = process
        return {role: found[role] for role in ("capture", "mapper", "identifier") if role in found}

    def memory(self):
        return sum(process.memory_info().rss for process in self.family())

    def finish(self, signal_number=None):
        """End it by a signal, or by closing its input, and take in all that it published."""
        self._playing.set()
        if signal_number:
            self.process.send_signal(signal_number)
        else:
            self.process.stdin.close()
        assert self.process.wait(PATIENCE) == 0, self.log
        self.heard.drain_to_the_end()
        assert "Traceback" not in self.log
