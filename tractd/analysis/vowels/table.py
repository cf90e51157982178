"""Measures a corpus in two passes, and gives its tokens as columns, with flags and normalised formants."""

import os
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from tractd.analysis.parallel import in_parallel
from tractd.analysis.vowels import measurement
from tractd.analysis.vowels.alignment import Token, spans_of
from tractd.analysis.vowels.corpus import Corpus, Recording
from tractd.analysis.vowels.measurement import Measured
from tractd.analysis.vowels.vowel_space import Midpoints, SpeakerVowels
from tractd.config.settings import Settings, load_settings
from tractd.dsp.formant_points import MIDDLE, PERCENTS
from tractd.errors import TractdError, TractdWarning
from tractd.models.contracts import Progress
from tractd.names import printable

SHORT_SECONDS = 0.05  # FAVE's least duration
VOICED_SHARE = 0.5  # a token with less is flagged
FLAG_SEPARATOR = "; "
_BLOCK_TOKENS = 2000

type Columns = dict[str, NDArray]  # text is in arrays of objects, and a missing number is NaN


class VowelTable:
    """Tokens wait in a scratch file until every speaker's vowel space is known, so memory stays flat."""

    def __init__(self, scratch: IO[bytes], params: Sequence[str]) -> None:
        self._scratch, self._params, self._blocks = scratch, params, 0
        self._midpoints: dict[str, Midpoints] = defaultdict(Midpoints)
        self.tokens = 0

    def add(self, file: str, measured: Measured) -> None:
        speaker, channel, tokens, values = measured
        sound = ~np.any(list(_faults(tokens, values).values()), axis=0)
        if not tokens:
            return
        midpoints = self._midpoints[speaker]
        for row in np.flatnonzero(sound):
            midpoints.add(tokens[row].vowel, tokens[row].category, values["formants"][row, MIDDLE].tolist())
        for start in range(0, len(tokens), _BLOCK_TOKENS):
            rows = slice(start, start + _BLOCK_TOKENS)
            np.save(self._scratch, np.frombuffer(msgspec.msgpack.encode((file, speaker, channel, tokens[rows])), "u1"))
            np.save(self._scratch, values[rows])
            self._blocks += 1
        self.tokens += len(tokens)

    def speakers(self) -> dict[str, SpeakerVowels]:
        return {speaker: midpoints.vowel_space() for speaker, midpoints in self._midpoints.items()}

    def blocks(self) -> Iterator[Columns]:
        """The table, some rows at a time: by file, then speaker, then time."""
        spaces, decoder = self.speakers(), msgspec.msgpack.Decoder(tuple[str, str, int | None, list[Token]])
        self._scratch.seek(0)
        for _ in range(self._blocks):
            file, speaker, channel, tokens = decoder.decode(np.load(self._scratch).data)
            yield self._columns(file, Measured(speaker, channel, tokens, np.load(self._scratch)), spaces[speaker])

    def _columns(self, file: str, measured: Measured, space: SpeakerVowels) -> Columns:
        speaker, channel, tokens, values = measured
        spans, hz = spans_of(tokens), values["formants"].astype(float)
        outlying = space.outlying([token.category for token in tokens], hz[:, MIDDLE])
        faults = _faults(tokens, values) | {f"F{n + 1} outlier": outlying[:, n] for n in range(3)}
        flags = [[name for name, found in faults.items() if found[row]] for row in range(len(tokens))]
        columns = {
            "file": np.full(len(tokens), file, object),
            "channel": np.full(len(tokens), np.nan if channel is None else channel + 1.0),
            "speaker": np.full(len(tokens), speaker, object),
            **{
                field: np.array(cells, float if field in ("stress", "start", "end") else object)
                for field, cells in zip(Token._fields, zip(*tokens, strict=True), strict=True)
            },
            "duration": np.diff(spans)[:, 0].round(6),
            "flag": np.array([FLAG_SEPARATOR.join(reasons) for reasons in flags], object),
            "voiced_share": values["voiced_share"].astype(float).round(2),
            **_at_points("f0_{percent}", values["f0"][..., None], 1),
            **_at_points("f{n}_{percent}", hz, 1),
            **_at_points("b{n}_{percent}", values["bandwidths"], 0),
            **_at_points("f{n}_{percent}_lobanov", space.lobanov(hz), 3),
            **_at_points("f{n}_{percent}_nearey", space.nearey(hz), 3),
        }
        for name, column in zip(self._params, values["params"].T, strict=True):  # a user's own may have any name
            columns[f"{name}_param" if name in columns else name] = column.astype(float).round(3)
        return columns


def _at_points(heading: str, values: NDArray, decimals: int) -> Columns:
    """A column for each formant and point of values (tokens, points, formants)."""
    rounded = values.astype(float).round(decimals)
    return {
        heading.format(n=n + 1, percent=percent): rounded[:, point, n]
        for n in range(values.shape[2])
        for point, percent in enumerate(PERCENTS)
    }


def _faults(tokens: Sequence[Token], values: NDArray) -> dict[str, NDArray]:
    """Which tokens have each reason for a flag, but for being outliers."""
    outside = np.isnan(values["voiced_share"])
    unmeasured = np.isnan(values["formants"][:, MIDDLE, 0])
    return {
        "outside the recording": outside,
        "overlap": values["overlap"],
        "too short": np.diff(spans_of(tokens))[:, 0].round(6) < SHORT_SECONDS,
        "unvoiced": ~outside & (unmeasured | (values["voiced_share"] < VOICED_SHARE)),
    }


@contextmanager
def measure_corpus(
    corpus: Corpus,
    paths: Sequence[Path],
    settings: Settings,
    jobs: int,
    progress: Progress,
    report: Callable[[str], None],
) -> Iterator[VowelTable]:
    """Whatever keeps a recording or a token from being measured goes to `report`, and the rest are done."""

    def attempts(step: str, function: Callable[..., Any], tasks: Sequence[tuple]) -> Iterator[tuple[Any, Any]]:
        """(first argument, result) for each task that succeeds."""
        progress(step, 0, len(tasks))
        for done, outcome in enumerate(in_parallel(partial(_attempt, function), tasks, jobs)):
            progress(step, done + 1, len(tasks))
            if isinstance(outcome, TractdError):
                report(str(outcome))
            else:
                yield tasks[done][0], outcome

    params = measurement.models_of(settings).reference.outputs
    recordings: list[Recording] = []
    files_of: dict[str, list[Recording]] = defaultdict(list)
    tasks = [(recording,) for recording in corpus.recordings(paths)]
    for _, (recording, problems) in attempts("reading TextGrids", corpus.with_speakers, tasks):
        recordings.append(recording)
        for speaker in recording.speakers:
            files_of[speaker].append(recording)
        for problem in problems:
            report(problem)

    in_own_order = [(speaker, sorted(files)) for speaker, files in files_of.items()]  # so the given one doesn't matter
    norms = dict(attempts("learning voices", partial(measurement.learn_norms, corpus, settings), in_own_order))

    with tempfile.TemporaryFile() as scratch:
        table = VowelTable(scratch, params)
        known = [(recording, [norms[speaker] for speaker in recording.speakers]) for recording in recordings]
        for recording, results in attempts(
            "measuring", partial(measurement.measure_recording, corpus, settings), known
        ):
            for measured in results:
                table.add(printable(recording.path), measured)
            if outside := sum(np.isnan(measured.values["voiced_share"]).sum() for measured in results):
                report(f"{outside} vowels lie outside {recording.path}; check that {recording.textgrid} belongs to it")
        if not table.tokens:
            raise TractdError("there are no vowels to measure; each recording needs a TextGrid with a tier of phones")
        yield table


def _attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except TractdError as error:
        return error


def measure_vowels(
    paths: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    textgrid: str | os.PathLike[str] | None = None,
    speakers: Literal["file", "folder"] | int = "file",
    phone_tier: str | None = None,
    word_tier: str | None = None,
    jobs: int = 1,
    **settings: Any,
) -> Columns:
    """The table of `tractd vowels` for recordings or folders of them, as the columns that `pandas.DataFrame` takes.

    Other keywords override settings, as in `channel=2`. A recording that can't be measured gives a warning.
    """
    chosen = load_settings(**settings)
    corpus = Corpus(Path(textgrid) if textgrid else None, speakers, phone_tier, word_tier, chosen.channel_index)
    warn = partial(warnings.warn, category=TractdWarning)
    given = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    with measure_corpus(corpus, given, chosen, jobs, lambda *_: None, warn) as table:
        blocks = list(table.blocks())
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
