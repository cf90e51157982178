"""Settings: from flags, then `TRACTD_*` variables, then the settings file. `default.toml` explains each."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import platformdirs
from msgspec import Meta

from tractd.errors import TractdError
from tractd.names import clean_name
from tractd.text import read_text

TEMPLATE = Path(__file__).with_name("default.toml")
CONFIG_VARIABLE = "TRACTD_CONFIG_FILE"
PATH_KEYS = ("background", "reference", "phones", "embedder", "state_dir")
OFF = "off"  # as the embedder

PublicKey = Annotated[str, Meta(pattern=r"^[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}$")]  # 32 bytes in Z85


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    input: str = ""
    raw: Annotated[str, Meta(pattern=r"^([\w-]+:\d+:\d+|)$")] = ""
    channel: Annotated[int, Meta(ge=0, le=64)] = 0
    buffer_ms: Annotated[int, Meta(ge=0, le=1000)] = 0
    endpoint: Annotated[str, Meta(pattern=r"^(ipc://[^@*].*|tcp://.+:\d+|)$")] = ""
    allowed_keys: tuple[PublicKey, ...] = ()
    adapt: bool = True
    speaker: str = ""
    threshold: Annotated[float, Meta(gt=0, lt=1)] = 0.5
    method: Literal["default", "paper-index", "paper-distance"] = "default"
    neighbours: Annotated[int, Meta(ge=0)] = 0
    background: str = ""
    reference: str = ""
    phones: str = ""
    embedder: str = ""
    state_dir: str = ""
    log_names: bool = False

    def changed_from(self, old: Settings) -> set[str]:
        return {key for key in self.__struct_fields__ if getattr(self, key) != getattr(old, key)}

    @property
    def store_path(self) -> Path:
        return Path(self.state_dir or platformdirs.user_state_dir("tractd")) / "profiles.sqlite"

    @property
    def embedder_path(self) -> Path | None:
        """The neural speaker model to use now, if any. A file that the setting names may not exist."""
        if self.embedder:
            return None if self.embedder == OFF else Path(self.embedder)
        return downloaded_embedder() if downloaded_embedder().exists() else None

    @property
    def lacks_embedder(self) -> bool:
        """Whether downloading it would bring it into use."""
        return not self.embedder and self.embedder_path is None

    @property
    def channel_index(self) -> int | None:
        return self.channel - 1 if self.channel else None

    @property
    def source(self) -> Literal["pipe", "file", "device"]:
        return "pipe" if self.input == "-" else "file" if _names_a_file(self.input) else "device"


TYPES = {field.name: field.type for field in msgspec.structs.fields(Settings)}
EXPECTED = {  # where msgspec's own words would not help
    "raw": "expected ENCODING:RATE:CHANNELS, such as s16le:44100:2",
    "endpoint": "expected ipc://PATH or tcp://ADDRESS:PORT",
    "allowed_keys": "expected a list of 40-character public keys from `tractd keys`",
    "method": "expected default, paper-index or paper-distance",
}


def config_path() -> Path:
    return Path(os.environ.get(CONFIG_VARIABLE) or platformdirs.user_config_path("tractd") / "config.toml")


def downloaded_embedder() -> Path:
    return platformdirs.user_data_path("tractd") / "models" / "campplus.onnx"


def load_settings(**flags: Any) -> Settings:
    """The settings in force. Flags that are None were not given."""
    return Settings(**{key: value for _, layer in layers(flags) for key, value in layer.items()})


def layers(flags: Mapping[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """Each place that settings come from, weakest first, with its checked values."""
    path = config_path()
    variables: dict[str, Any] = {key: text for key in TYPES if (text := os.environ.get(f"TRACTD_{key.upper()}"))}
    for variable in os.environ:  # a near miss is a misspelling; any other variable may be the user's own
        key = variable.removeprefix("TRACTD_").lower()
        if variable.startswith("TRACTD_") and key not in TYPES and difflib.get_close_matches(key, TYPES, cutoff=0.8):
            raise _unknown_key(variable, key)
    if "allowed_keys" in variables:
        variables["allowed_keys"] = variables["allowed_keys"].replace(",", " ").split()
    given = {key: os.fspath(v) if isinstance(v, Path) else v for key, v in flags.items() if v is not None}
    origins = [
        (str(path), _read(path), path.parent),
        ("TRACTD_* variables", variables, Path()),
        ("flags", given, Path()),
    ]
    return [
        (origin, {key: _checked(origin, key, value, folder) for key, value in values.items()})
        for origin, values, folder in origins
    ]


def _unknown_key(origin: str, key: str) -> TractdError:
    close = difflib.get_close_matches(key.lower(), TYPES, 1)
    remedy = f"did you mean {close[0]}?" if close else "`tractd config --template` lists the settings"
    return TractdError(f"{origin}: unknown setting {key!r}; {remedy}")


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except FileNotFoundError:
        if os.environ.get(CONFIG_VARIABLE):
            raise TractdError(f"{CONFIG_VARIABLE} names {path}, which does not exist; check the path") from None
        return {}
    except (OSError, ValueError) as error:
        raise TractdError(f"cannot read {path}: {error}; it must be TOML") from error


def _checked(origin: str, key: str, value: Any, folder: Path) -> Any:
    if key not in TYPES:
        raise _unknown_key(origin, key)
    try:
        value = msgspec.convert(value, TYPES[key], strict=False)
    except msgspec.ValidationError as error:
        raise TractdError(f"{origin}: bad value {value!r} for {key}; {EXPECTED.get(key, error)}") from error
    if key == "embedder" and value.lower() == OFF:
        return OFF
    if value and (key in PATH_KEYS or (key == "input" and _names_a_file(value))):
        return str((folder / Path(value).expanduser()).absolute())
    return clean_name(value) if key == "speaker" and value else value


def _names_a_file(source: str) -> bool:
    """Tell a file, even a missing one, from part of a device's name."""
    return bool(re.search(r"^(\.{0,2}|~)/|\.[A-Za-z]\w{1,3}$", source)) or (source != "-" and Path(source).is_file())
