"""Profile files: a person's recordings, their practice and all that was learned about them, as MessagePack."""

import warnings
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from tractd import system
from tractd.config.settings import Settings
from tractd.dsp.frames import RATE
from tractd.errors import TractdError, TractdWarning
from tractd.models.selection import Models
from tractd.names import clean_name, new_name
from tractd.profiles.commit import commit
from tractd.profiles.practice_records import LONGEST_KEPT_SECONDS, MOST_KEPT_SOUNDS, OwnTarget, TryRecord
from tractd.profiles.serialisation import from_flac, unpack
from tractd.profiles.stages import INHERITING_STAGES, stage_model, stage_models
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Add, Derived, Packed, Profile, Stage
from tractd.protocol.control import MOST_REQUEST_BYTES

FORMAT_VERSION = 2
MOST_SECONDS = 4 * 3600  # of sound in one file; silence packs into almost nothing


class Header(msgspec.Struct):
    format: Literal["tractd profile"]
    version: int


class ProfileFile(Header):
    profile: Profile


def export_profile(settings: Settings, name: str, path: Path) -> None:
    """Write a file that `import_profile` accepts. What is damaged in the store is left out, with a TractdWarning."""
    profile, models = Store(settings.store_path).profile(name), Models(settings)
    recordings = [recording for recording in profile.recordings if _is_whole(recording.flac)]
    learning = [derived for derived in profile.learning if _is_valid(derived, models)]
    if not recordings:
        raise TractdError(f"every stored recording of {profile.name!r} is damaged; restore a backup, or enrol again")
    damaged_sounds = [item for item in _with_sound(profile) if not _is_whole(item.flac or b"")]
    for item in damaged_sounds:
        item.flac = None
    whole = Profile(profile.name, recordings, learning, profile.practice)
    system.write_private(path, msgspec.msgpack.encode(ProfileFile("tractd profile", FORMAT_VERSION, whole)))
    if lost := len(profile.recordings) - len(recordings):
        problem = f"{lost} of {len(profile.recordings)} stored recordings are damaged and were left out"
        warnings.warn(f"{problem}; `tractd speakers recordings` shows which", TractdWarning, stacklevel=2)
    if damaged_sounds:
        warnings.warn("the kept sound of some tries is damaged and was left out", TractdWarning, stacklevel=2)
    if len(learning) < len(profile.learning):
        warnings.warn(
            "some learning is damaged and was left out; it will be learned again", TractdWarning, stacklevel=2
        )


def import_profile(settings: Settings, path: Path, name: str | None = None) -> str:
    """Add the file's person, under another name if one is given, and return the name."""
    from tractd.dsp.frontend import frames_of  # loads the front end

    models = Models(settings)
    stages, name = stage_models(models), name and new_name(name)
    try:
        profile = _read(path)
        profile.name = clean_name(name or profile.name)
        if not all(_is_valid(derived, models) for derived in profile.learning):
            raise TractdError("its learning is malformed")
        _check_practice(profile)
        seconds = 0.0
        for recording in profile.recordings:
            samples = from_flac(recording.flac)
            if (seconds := seconds + len(samples) / RATE) > MOST_SECONDS:
                raise TractdError(f"it holds over {MOST_SECONDS // 3600} hours of sound")
            frames = frames_of(samples)
            recording.statistics = [stage.extract_if_usable(samples, frames, recording.prompt) for stage in stages]
    except (TractdError, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        remedy = "it must be a whole file from `tractd speakers export`"
        raise TractdError(f"cannot import {path}: {error}; {remedy}") from error
    commit(settings, Add(profile, must_be_new=True))
    return profile.name


def _with_sound(profile: Profile) -> list[TryRecord | OwnTarget]:
    items: list[TryRecord | OwnTarget] = [*profile.practice.tries, *profile.practice.targets]
    return [item for item in items if item.flac is not None]


def _check_practice(profile: Profile) -> None:
    if len(sounds := _with_sound(profile)) > MOST_KEPT_SOUNDS:
        raise TractdError(f"it holds over {MOST_KEPT_SOUNDS} kept sounds")
    for item in sounds:
        if len(from_flac(item.flac or b"")) > LONGEST_KEPT_SECONDS * RATE:
            raise TractdError(f"a kept sound is over {LONGEST_KEPT_SECONDS} s long")
    for target in profile.practice.targets:
        target.label = clean_name(target.label)


def _is_whole(flac: bytes) -> bool:
    try:
        from_flac(flac)
    except TractdError:
        return False
    return True


def _is_valid(learning: Derived, models: Models) -> bool:
    """Learning that no model here could use is checked for its encoding alone, and again by whatever loads it."""
    model = stage_model(models, learning.stage) if learning.stage in INHERITING_STAGES else None
    try:
        (model.checked_learning if model else unpack)(learning.arrays)
    except TractdError:
        return False
    return True


def _read(path: Path) -> Profile:
    with path.open("rb") as file:
        content = file.read(MOST_REQUEST_BYTES + 1)
    if len(content) > MOST_REQUEST_BYTES:
        raise TractdError(f"it is over {MOST_REQUEST_BYTES // 10**6} MB")
    version = msgspec.msgpack.decode(content, type=Header).version
    if version > FORMAT_VERSION:
        raise TractdError("it comes from a newer tractd")
    profile = msgspec.msgpack.decode(content, type=ProfileFile).profile
    if version == 1:
        learned = msgspec.msgpack.decode(content, type=_FileVersion1).profile.learned
        profile.learning = [Derived(stage, old.source, old.arrays) for stage, old in learned.items()]
    return profile


class _LearnedVersion1(msgspec.Struct):
    source: Annotated[str, msgspec.Meta(max_length=200)]
    arrays: Packed


class _ProfileVersion1(msgspec.Struct):
    """Its one difference: a stage had one model's learning."""

    learned: dict[Stage, _LearnedVersion1] = {}


class _FileVersion1(Header):
    profile: _ProfileVersion1
