"""A corpus: each recording's TextGrid, and who speaks on which of its channels."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from tractd.analysis.vowels.alignment import Transcript, read_transcripts
from tractd.analysis.vowels.channels import speakers_channels
from tractd.dsp.audiofile import audio_files
from tractd.errors import TractdError, TractdWarning
from tractd.names import distinct, printable
from tractd.text.textgrid import textgrid_of

_LABELS_SHOWN = 10
_PLACEHOLDER = re.compile(r"(speaker[-_ ]?)?[a-z]|interviewe[er]|participant|subject|speaker", re.IGNORECASE)


class Recording(NamedTuple):
    path: str
    textgrid: Path
    default_speaker: str  # the speaker of tiers that name none
    # `Corpus.with_speakers` gives these two an item for each of the TextGrid's transcripts.
    speakers: tuple[str, ...] = ()
    channels: tuple[int | None, ...] = ()  # from 0; None for the one with the voice


@dataclass(frozen=True)
class Corpus:
    """How to find a corpus's alignments and speakers."""

    textgrid: Path | None = None  # a file or a folder, if they are not beside the recordings
    speakers: Literal["file", "folder"] | int = "file"  # or this many characters of the file's name
    phone_tier: str | None = None
    word_tier: str | None = None
    channel: int | None = None  # from 0

    def __post_init__(self) -> None:
        if self.speakers not in ("file", "folder") and not (isinstance(self.speakers, int) and self.speakers > 0):
            raise TractdError(f"speakers can't go by {self.speakers!r}; give file, folder or a number of characters")
        if self.textgrid and not self.textgrid.exists():
            raise TractdError(f"there is no {self.textgrid}; give the TextGrid, or the folder of them")

    def recordings(self, paths: Sequence[Path]) -> list[Recording]:
        """The files, and the recordings in and below the folders, each once."""
        found: dict[Path, tuple[Path, Path]] = {}
        for given in paths:
            for path in audio_files(given) if given.is_dir() else [given]:
                found.setdefault(path.absolute(), (path, self._textgrid_of(path, given)))
        if not found:
            raise TractdError(f"there are no recordings in {', '.join(map(str, paths))}; check the folder")
        users: dict[Path, Path] = {}
        for path, textgrid in found.values():
            if (other := users.setdefault(textgrid.absolute(), path)) != path and textgrid.exists():
                raise TractdError(f"{other} and {path} would share {textgrid}; give only one of them, or each its own")
        self._warn_of_unused_textgrids(paths, set(users))
        stems = Counter(path.stem for path in found)
        return [
            Recording(str(path), grid, self._default_speaker(path, stems[path.stem] > 1))
            for path, grid in found.values()
        ]

    def transcripts(self, recording: Recording) -> list[Transcript]:
        if not Path(recording.path).exists():
            raise TractdError(f"there is no {recording.path}; check the path")
        if not recording.textgrid.exists():
            raise TractdError(f"{recording.path} has no TextGrid; put it at {recording.textgrid}, or give --textgrid")
        return read_transcripts(recording.textgrid, self.phone_tier, self.word_tier)

    def with_speakers(self, recording: Recording) -> tuple[Recording, list[str]]:
        """The recording with its speakers and their channels, and what is wrong with its labels."""
        transcripts = self.transcripts(recording)
        names = [_speaker(transcript.speaker, recording.default_speaker) for transcript in transcripts]
        channels = (
            speakers_channels(recording.path, transcripts) if self.channel is None else [self.channel] * len(names)
        )
        problems = []
        if unknown := sorted(set().union(*(transcript.unknown_labels for transcript in transcripts))):
            shown = ", ".join(unknown[:_LABELS_SHOWN]) + ", ..." * (len(unknown) > _LABELS_SHOWN)
            problems.append(
                f"{recording.textgrid} has labels that are neither ARPAbet nor IPA, and get no row: {shown}"
            )
        return recording._replace(speakers=tuple(distinct(names)), channels=tuple(channels)), problems

    def _warn_of_unused_textgrids(self, paths: Sequence[Path], used: set[Path]) -> None:
        for folder in filter(Path.is_dir, paths if self.textgrid is None else ()):
            if unused := sorted({path.absolute() for path in folder.rglob("[!.]*.TextGrid")} - used):
                more = f", nor for {len(unused) - 1} more in {folder}" * (len(unused) > 1)
                warnings.warn(f"there is no recording for {unused[0]}{more}", TractdWarning, stacklevel=2)

    def _textgrid_of(self, path: Path, given: Path) -> Path:
        """The Montreal Forced Aligner's output folder repeats the corpus's subfolders."""
        if self.textgrid is None or not self.textgrid.is_dir():
            return self.textgrid or textgrid_of(path)
        below = path.parent.relative_to(given) if given.is_dir() else Path()
        places = [textgrid_of(path, self.textgrid / folder) for folder in (below, path.absolute().parent.name, "")]
        return next(filter(Path.exists, places), places[0])

    def _default_speaker(self, path: Path, shares_stem: bool) -> str:
        """Files of one name in several folders are not taken to be one person's."""
        if isinstance(self.speakers, int):
            return printable(path.stem)[: self.speakers]
        if self.speakers == "folder":
            return printable(path.absolute().parent.resolve().name)
        return printable(path.with_suffix("") if shares_stem else path.stem)


def _speaker(in_tier: str, default: str) -> str:
    """A tier's "A" or "Interviewee" is someone else in the next interview, so they are not normalised together."""
    return f"{default} {in_tier}" if _PLACEHOLDER.fullmatch(in_tier) else in_tier or default
