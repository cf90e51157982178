"""Private sound servers, each with a virtual microphone as its default source."""

import contextlib
import json
import os
import signal
import subprocess

from tests.harness import RATE, wait_until
from tractd.system import is_listening


class PulseAudio:
    """`positions` names the microphone's channels."""

    alsa_plugin = "pulse"
    sink_options = "format=s16le norewinds=1"  # with rewinds, the first block can take 1.6 s

    def __init__(self, box, rate=RATE, positions=("mono",)):
        self._box, self._rate, self._helpers = box, rate, []
        self._channels = [f"channels={len(positions)}", f"channel_map={','.join(positions)}"]
        no_bus = f"unix:path={box.path}/no-bus"
        box.env |= {"HOME": str(box.path), "DBUS_SESSION_BUS_ADDRESS": no_bus, "DBUS_SYSTEM_BUS_ADDRESS": no_bus}
        for name in [name for name in box.env if name.startswith(("DISPLAY", "PULSE_", "PIPEWIRE_", "XDG_STATE"))]:
            del box.env[name]
        box.env["PULSE_CLIENTCONFIG"] = str(box.path / "client.conf")
        (box.path / "client.conf").write_text("autospawn = no\n")
        box.env["ALSA_CONFIG_PATH"] = str(box.path / "alsa.conf")  # in place of the machine's own devices
        self.set_alsa_default(self.alsa_plugin)

    def set_alsa_default(self, plugin):
        pcms = {"default": plugin, self.alsa_plugin: self.alsa_plugin}
        text = "".join(f"pcm.{name} {{ type {kind} }}\n" for name, kind in pcms.items())
        (self._box.path / "alsa.conf").write_text(text)

    def start(self):
        self.process = self._launch()
        wait_until(lambda: self.pactl("info").returncode == 0)
        self.plug()
        return self

    def _launch(self):
        options = "-n --daemonize=no --exit-idle-time=-1 --use-pid-file=no --disable-shm=yes --realtime=no"
        return self._spawn("pulseaudio", *options.split(), "--high-priority=no", "-L", "module-native-protocol-unix")

    def stop(self):
        """As its service manager would, so that it removes its sockets."""
        for process in [*self._helpers, self.process]:
            os.killpg(process.pid, signal.SIGTERM)
            process.wait()

    def plug(self):
        sink = ["sink_name=mic", f"rate={self._rate}", *self._channels, self.sink_options]
        assert self.pactl("load-module", "module-null-sink", *sink).returncode == 0
        wait_until(lambda: self.pactl("set-default-source", "mic.monitor").returncode == 0)
        wait_until(lambda: self.pactl("get-default-source").stdout == b"mic.monitor\n")

    def unplug(self):
        assert self.pactl("unload-module", "module-null-sink").returncode == 0

    @contextlib.contextmanager
    def playing(self, path):
        """Over and over, each of the file's channels into the same channel of the microphone."""
        paplay = ["paplay", "-d", "mic", self._channels[1].replace("channel_map", "--channel-map"), path]
        player = self._spawn("sh", "-c", 'while "$@"; do :; done', "sh", *paplay)
        yield
        os.killpg(player.pid, signal.SIGKILL)

    def recorders(self):
        return json.loads(self.pactl("--format=json", "list", "source-outputs").stdout)

    def pactl(self, *arguments):
        return subprocess.run(["pactl", *arguments], env=self._box.env, capture_output=True)

    def _spawn(self, *command):
        return self._box.spawn(command, stderr=subprocess.DEVNULL)


class PipeWire(PulseAudio):
    """At its usual quantum of 1024 samples, which it keeps whatever a client asks for."""

    alsa_plugin = "pipewire"
    sink_options = "format=float32le"

    def _launch(self):
        config = self._box.path / "config"
        files = {
            "pipewire/pipewire.conf.d/quantum.conf": "context.properties = { default.clock.min-quantum = 1024 }",
            "wireplumber/bluetooth.lua.d/90-enable-all.lua": "",  # else WirePlumber 0.4 exits without logind
            "wireplumber/main.lua.d/51-no-cards.lua": "alsa_monitor.enable = function() end",
        }
        for name, text in files.items():
            (config / name).parent.mkdir(parents=True, exist_ok=True)
            (config / name).write_text(text)
        server = self._spawn("pipewire")
        wait_until(lambda: is_listening(self._box.path / "pipewire-0"))
        self._helpers = [self._spawn("dbus-run-session", "wireplumber"), self._spawn("pipewire-pulse")]
        return server
