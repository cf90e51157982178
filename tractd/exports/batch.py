"""Many recordings to many outputs. One bad recording loses no other, and no output is left half written."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO

from tractd.analysis import Analyser
from tractd.analysis.parallel import in_parallel
from tractd.config.settings import Settings
from tractd.errors import TractdError
from tractd.exports import jsonl, npz, rttm, tables
from tractd.models.contracts import Person
from tractd.names import distinct, printable
from tractd.text.textgrid import Tier, read_tier, textgrid_of

SUFFIXES = {"jsonl": ".jsonl", "csv": ".csv", "npz": ".npz", "textgrid": ".TextGrid", "rttm": ".rttm"}


def stems(sources: Sequence[str]) -> list[str]:
    """A different one for each recording."""
    return distinct([Path(source).stem for source in sources])


@dataclass(frozen=True)
class Batch:
    settings: Settings
    format: str
    frozen: Mapping[str, Person] | None = None  # from a first pass
    tiers: Sequence[str] = ()  # with CSV: a row for each labelled interval of these tiers
    textgrids: Path | None = None  # the tiers' file or folder, if it is not beside the recording
    force: bool = False

    def target(self, folder: Path, stem: str) -> Path:
        return folder / (stem + SUFFIXES[self.format])

    def to_files(self, sources: Sequence[str], folder: Path, jobs: int = 1) -> Iterator[str | None]:
        """Yields, as each recording is done, None or what went wrong."""
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder, ignore_cleanup_errors=True) as scratch:
            tasks = [
                (source, stem, folder, Path(scratch)) for source, stem in zip(sources, stems(sources), strict=True)
            ]
            yield from in_parallel(self._to_file, tasks, jobs)

    def to_stream(self, sources: Sequence[str], out: IO[bytes]) -> Iterator[str | None]:
        self._begin(out)
        for source, stem in zip(sources, stems(sources), strict=True):
            try:
                self._write(source, stem, out)
                yield None
            except TractdError as error:
                yield str(error)

    def _to_file(self, source: str, stem: str, folder: Path, scratch: Path) -> str | None:
        target, unfinished = self.target(folder, stem), self.target(scratch, stem)
        try:
            if target.exists() and not self.force and not jsonl.is_analysis_of(target, source):
                raise TractdError(f"{target} already exists; give --force to replace it, or another --out")
            if self.format == "textgrid":
                from tractd.exports import textgrid

                textgrid.write(self._analyser, source, unfinished)
            else:
                with unfinished.open("wb") as out:
                    self._begin(out)
                    self._write(source, stem, out)
            unfinished.replace(target)
        except TractdError as error:
            return str(error)
        except OSError as error:
            return f"cannot write {target}: {error.strerror}; check the folder and the disk's free space"
        return None

    def _begin(self, out: IO[bytes]) -> None:
        if self.format == "csv":
            tables.write_header(self._analyser, len(self.tiers), out)

    def _write(self, source: str, stem: str, out: IO[bytes]) -> None:
        analyser, label = self._analyser, printable(source)
        if self.format == "jsonl":
            jsonl.write(analyser, source, label, out)
        elif self.format == "rttm":
            rttm.write(analyser, source, printable(stem), out)
        elif self.format == "npz":
            npz.write(analyser, source, out)
        elif not self.tiers:
            tables.write_frames(analyser, source, label, out)
        else:
            tiers = [Tier(name, read_tier(self._textgrid(Path(source)), name)) for name in self.tiers]
            tables.write_intervals(analyser, source, label, tiers, out)

    def _textgrid(self, source: Path) -> Path:
        if self.textgrids and not self.textgrids.is_dir():
            return self.textgrids
        return textgrid_of(source, self.textgrids)

    @cached_property
    def _analyser(self) -> Analyser:
        return shared_analyser(self.settings).frozen_at(self.frozen)


@lru_cache(maxsize=1)
def shared_analyser(settings: Settings) -> Analyser:
    """Each process of a batch loads the models and profiles once."""
    return Analyser(settings)
