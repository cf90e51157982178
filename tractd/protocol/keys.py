"""CURVE key files, which hold one secret key as 40 characters of Z85."""

from pathlib import Path

import zmq

from tractd import system
from tractd.config.settings import config_path
from tractd.errors import TractdError


def server_key_path() -> Path:
    return config_path().with_name("server.key")


def make_key(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    system.write_private(path, zmq.curve_keypair()[1] + b"\n")


def read_key_pair(path: Path) -> tuple[bytes, bytes]:
    """The public key and the secret one."""
    try:
        with Path(path).open("rb") as file:
            secret = file.read(100).strip()
        return zmq.curve_public(secret), secret
    except (OSError, ValueError, zmq.ZMQError) as error:
        raise TractdError(f"cannot read the key {path}: {error}; `tractd keys` makes one") from error
