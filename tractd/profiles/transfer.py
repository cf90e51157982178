"""Profile files: a person's recordings and all that was learned about them, as MessagePack."""

from pathlib import Path
from typing import Literal

import msgspec

from tractd import system
from tractd.config.settings import Settings
from tractd.errors import TractdError
from tractd.names import clean_name
from tractd.profiles.commit import commit
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Add, Profile
from tractd.protocol.control import MOST_REQUEST_BYTES

FORMAT_VERSION = 1
MOST_SECONDS = 4 * 3600  # of sound in one file; silence packs into almost nothing


class Header(msgspec.Struct):
    format: Literal["tractd profile"]
    version: int


class ProfileFile(Header):
    profile: Profile


def export_profile(settings: Settings, name: str, path: Path) -> None:
    profile = Store(settings.store_path).profile(name)
    system.write_private(path, msgspec.msgpack.encode(ProfileFile("tractd profile", FORMAT_VERSION, profile)))


def import_profile(settings: Settings, path: Path, name: str | None = None) -> str:
    """Add the file's person, under another name if one is given, and return the name."""
    from tractd.dsp.frames import RATE
    from tractd.models.contracts import Person
    from tractd.profiles.audio_recording import AudioRecording
    from tractd.profiles.enrolment import Enroller
    from tractd.profiles.loading import FRONT_END
    from tractd.profiles.serialisation import unpack

    enroller = Enroller(settings)
    try:
        profile = _read(path)
        profile.name = clean_name(name or profile.name)
        for stage, derived in profile.learned.items():
            if derived.source == FRONT_END:
                enroller.models.check(stage, Person([], unpack(derived.arrays)))
        seconds = 0.0
        for number, recording in enumerate(profile.recordings):
            sound = AudioRecording.from_flac(recording.flac)
            if (seconds := seconds + len(sound.samples) / RATE) > MOST_SECONDS:
                raise TractdError(f"it holds over {MOST_SECONDS // 3600} hours of sound")
            profile.recordings[number] = enroller.recording(sound, recording.prompt)
    except (TractdError, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise TractdError(
            f"cannot import {path}: {error}; it must be a whole file from `tractd speakers export`"
        ) from error
    commit(settings, Add(profile, must_be_new=True))
    return profile.name


def _read(path: Path) -> Profile:
    with path.open("rb") as file:
        content = file.read(MOST_REQUEST_BYTES + 1)
    if len(content) > MOST_REQUEST_BYTES:
        raise TractdError(f"it is over {MOST_REQUEST_BYTES // 10**6} MB")
    if msgspec.msgpack.decode(content, type=Header).version > FORMAT_VERSION:
        raise TractdError("it comes from a newer tractd")
    return msgspec.msgpack.decode(content, type=ProfileFile).profile
