"""Installing the systemd units, which are beside this file, for this installation of tractd."""

import os
import pwd
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from tractd.config.settings import CONFIG_VARIABLE, PATH_KEYS, config_path, load_settings
from tractd.errors import TractdError

UNIT = "tractd.service"
PROXY_UNIT = "tractd-wyoming.service"
# The proxy's unit is the daemon's without these, since it has no sound card, no sockets in /run and no reloading.
DAEMON_ONLY = "After|Wants|ExecReload|WatchdogSec|KillMode|RuntimeDirectory(Mode)?|SupplementaryGroups|DeviceAllow"
# So that service and shell share one store and one embedder.
CARRIED_VARIABLES = re.compile(r"TRACTD_\w+|XDG_(CONFIG|DATA|STATE)_HOME")


def unit_path(system: bool, unit: str) -> Path:
    return (Path("/etc/systemd/system") if system else platformdirs.user_config_path("systemd") / "user") / unit


def unit_text(account: str | None = None, proxy_options: Sequence[str] | None = None) -> str:
    """The user unit, or the system unit for an account: the daemon's, or with its options the Wyoming proxy's."""
    text = (Path(__file__).parent / ("system" if account else "user") / UNIT).read_text()
    tractd = f"{_quoted(sys.executable)} -P -m tractd"
    if proxy_options is None:
        values = {"ExecStart": f"{tractd} run --wait"}
    else:
        text = re.sub(rf"(?m)^(#|({DAEMON_ONLY})=).*\n", "", text).lstrip()
        options = " ".join(map(_quoted, proxy_options)).replace("$", "$$")
        values = {"ExecStart": f"{tractd} wyoming {options}", "Description": "tractd's Wyoming proxy"}
    if account:
        values |= {"User": _account(account).pw_name, "ReadWritePaths": _quoted(f"-{_state_folder(account)}")}
    else:
        carried = sorted(_carried_variables().items())
        values["ExecStart"] += "".join(f"\nEnvironment={_quoted('='.join(item))}" for item in carried)
    return re.sub(rf"(?m)^({'|'.join(values)})=.*", lambda line: f"{line[1]}={values[line[1]]}", text)


def install(account: str | None = None, proxy_options: Sequence[str] | None = None) -> Path:
    """Write the unit, enable it, and start or restart it."""
    system, text = account is not None, unit_text(account, proxy_options)
    _systemctl(system, "daemon-reload")  # fail before writing anything if there is no systemd to talk to
    if account:
        owner = _account(account)
        _run(["mkdir", "-p", "-m", "700", str(_state_folder(account))], owner)
    path = unit_path(system, UNIT if proxy_options is None else PROXY_UNIT)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    _systemctl(system, "enable", path.name)
    _systemctl(system, "restart", path.name)
    return path


def uninstall(system: bool, proxy: bool = False) -> Path:
    """Stop and remove the unit. Profiles and settings stay."""
    path = unit_path(system, PROXY_UNIT if proxy else UNIT)
    if not path.exists():
        raise TractdError(
            f"there is no unit at {path}; {'leave out' if system else 'for a system unit, give'} --system"
        )
    _systemctl(system, "disable", "--now", path.name)
    path.unlink()
    _systemctl(system, "daemon-reload")
    return path


def _carried_variables() -> dict[str, str]:
    """With absolute paths, since the service starts in another folder."""
    settings = load_settings()
    paths = {f"TRACTD_{key.upper()}": getattr(settings, key) for key in (*PATH_KEYS, "input")}
    paths[CONFIG_VARIABLE] = str(config_path().absolute())
    return {name: paths.get(name, value) for name, value in os.environ.items() if CARRIED_VARIABLES.fullmatch(name)}


def _quoted(text: str) -> str:
    """One word of a unit file."""
    return '"' + re.sub(r'[\\"\x00-\x1f]', lambda c: f"\\x{ord(c[0]):02x}", text).replace("%", "%%") + '"'


def _account(name: str) -> pwd.struct_passwd:
    try:
        return pwd.getpwnam(name)
    except KeyError:
        raise TractdError(f"there is no account called {name!r}; give another with --account") from None


def _state_folder(account: str) -> Path:
    return Path(_account(account).pw_dir) / ".local" / "state" / "tractd"


def _systemctl(system: bool, *arguments: str) -> None:
    _run(["systemctl", *([] if system else ["--user"]), *arguments])


def _run(command: list[str], owner: pwd.struct_passwd | None = None) -> None:
    user, group = (owner.pw_uid, owner.pw_gid) if owner else (None, None)
    try:
        subprocess.run(command, capture_output=True, text=True, check=True, user=user, group=group)
    except FileNotFoundError:
        raise TractdError(
            "this system has no systemd; have its own service manager start `tractd run --wait`"
        ) from None
    except subprocess.CalledProcessError as error:
        reason = " ".join(error.stderr.split())
        raise TractdError(
            f"`{' '.join(command)}` failed: {reason}; --system needs sudo, a user unit a login"
        ) from error
