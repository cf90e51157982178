"""Charlet's own system: MFCC, a model merged from the nearest neighbours, MAP, and scoring by likelihood."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

import numpy as np

from tractd.dsp.frames import Frames
from tractd.models.contracts import Arrays, Person
from tractd.models.mixture import DiagonalMixture, Floats
from tractd.models.speakers import learned as adaptation
from tractd.models.speakers.change_detection import ChangeProjection
from tractd.models.speakers.confidence import Calibration
from tractd.models.speakers.hearing import Steps
from tractd.models.speakers.merging import Merge, map_adapt, nearest
from tractd.models.speakers.system import check_arrays, damaged, enrolment_pieces

CALIBRATION = Calibration(slope=6.2, brevity=1.2, offset=-1.0)
ACCEPTED_NATS = 5.0  # a turn this much likelier to be someone's than a stranger's may teach their mouth model
VOICE_ROWS = 2000  # an unenrolled voice is modelled from its latest 20 s
NEIGHBOUR_ROWS = 400  # the neighbourhood is chosen on at most this many frames, the paper's 4 s


def cepstra(steps: Steps) -> Floats:
    """The MFCC of the steps that hold speech: (frames, 14)."""
    return steps["mfcc"][steps["speech"].any(axis=1)].reshape(-1, 14)


def features(mfcc: Floats) -> Floats:
    """§5.1: one sentence's (frames, n) cepstra less their mean, with first and second derivatives: (frames, 3 n)."""
    orders = [mfcc - mfcc.mean(axis=0)]
    for _ in range(2):
        padded = np.pad(orders[-1], ((2, 2), (0, 0)), mode="edge")
        orders.append((padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10)
    return np.hstack(orders)


def distances(pool: Sequence[DiagonalMixture], rows: Floats) -> Floats:
    """§3.1: minus the mean log-likelihood of the rows under each model: (models,)."""
    return np.array([-model.log_likelihood(rows).mean() for model in pool])


def merged_model(
    pool: Sequence[DiagonalMixture], distances: Floats, neighbours: int, merge: Merge, *, weighted: bool = True
) -> DiagonalMixture:
    """§5.2: the neighbourhood-merged model. `map_adapt` makes it the merged and adapted one of §5.3."""
    chosen, shares = nearest(distances, neighbours, weighted=weighted)
    return merge([pool[index] for index in chosen], shares)


@dataclass(frozen=True, eq=False)
class Pool(Sequence[DiagonalMixture]):
    """Well-trained models, kept as their differences from the background model and made whole when asked for."""

    background: DiagonalMixture
    differences: Floats  # (models, components, 1 + 2 dimensions), as `difference` gives them

    def __len__(self) -> int:
        return len(self.differences)

    def __getitem__(self, index: int) -> DiagonalMixture:  # type: ignore[override]
        base, difference = self.background, self.differences[index].astype(np.float32)
        moved, widened = np.split(difference[:, 1:], 2, axis=1)
        weights = base.weights * np.exp(difference[:, 0])
        means = base.means + moved * np.sqrt(base.variances)
        return DiagonalMixture(weights / weights.sum(), means, base.variances * np.exp(widened))

    @staticmethod
    def difference(model: DiagonalMixture, base: DiagonalMixture) -> Floats:
        moved = (model.means - base.means) / np.sqrt(base.variances)
        return np.column_stack([np.log(model.weights / base.weights), moved, np.log(model.variances / base.variances)])


def _log_ratios(background: DiagonalMixture, models: Sequence[DiagonalMixture], turns: Sequence[Floats]) -> Floats:
    """§2: mean log-likelihood, here taken over the background model's so that strangers can be told."""
    apart = np.array([distances([background, *models], rows) for rows in turns])
    return CALIBRATION.log_ratios(apart[:, :1] - apart[:, 1:], np.array([len(rows) for rows in turns]))


class PaperVoice(NamedTuple):
    rows: Floats
    model: DiagonalMixture  # plain MAP, since finding neighbours takes too long for every turn


@dataclass(frozen=True, eq=False)
class PaperSystem:
    """It has no incremental adaptation: what the default system has learned is neither used nor changed."""

    fingerprint: str
    change_projection: ChangeProjection
    pool: Pool
    merge: Merge
    neighbours: int

    def describe(self, frames: Frames) -> Arrays:
        rows = np.concatenate([features(cepstra(piece)) for piece in enrolment_pieces(frames)])
        apart = distances(self.pool, rows[:: -(-len(rows) // NEIGHBOUR_ROWS)])
        model = map_adapt(merged_model(self.pool, apart, self.neighbours, self.merge), rows)
        return {key: np.asarray(value, np.float32) for key, value in (asdict(model) | {"frames": len(rows)}).items()}

    def check(self, given: Sequence[Arrays], learned: Arrays | None) -> None:
        shapes = {key: value.shape for key, value in asdict(self.pool.background).items()} | {"frames": ()}
        for arrays in given:
            check_arrays(arrays, shapes, [])
            if min(arrays[key].min() for key in ("weights", "variances", "frames")) < 1e-12:
                raise damaged("weights or variances that are not positive")
        if learned is not None:
            adaptation.check(learned)

    def accumulate(self, steps: Steps, earlier: Floats | None = None) -> Floats:
        return cepstra(steps) if earlier is None else np.concatenate([earlier, cepstra(steps)])

    def enrolled(self) -> PaperSpeakers:
        return PaperSpeakers(self.pool.background, self.merge)

    def voice(self, statistics: Floats) -> PaperVoice:
        return self._voice(features(statistics))

    def merge_voices(self, voices: Sequence[PaperVoice]) -> PaperVoice:
        return self._voice(np.concatenate([voice.rows for voice in voices])[-VOICE_ROWS:])

    def _voice(self, rows: Floats) -> PaperVoice:
        return PaperVoice(rows, map_adapt(self.pool.background, rows))

    def scorer(self, known: Sequence[PaperVoice]) -> Callable[[Sequence[PaperVoice]], Floats]:
        models = [voice.model for voice in known]
        return lambda turns: _log_ratios(self.pool.background, models, [turn.rows for turn in turns])


class PaperSpeakers:
    def __init__(self, background: DiagonalMixture, merge: Merge) -> None:
        self.names: list[str] = []
        self.revision = 0
        self._background, self._merge = background, merge
        self._models: dict[str, DiagonalMixture] = {}

    def copy(self) -> Self:
        other = copy.copy(self)
        other._models = self._models.copy()
        return other

    def update(self, people: Mapping[str, Person | None]) -> None:
        """The models of someone's several recordings are merged as neighbours are, weighted by their lengths."""
        for name, person in people.items():
            self._models.pop(name, None)
            if person and person.given:
                models = [DiagonalMixture(own["weights"], own["means"], own["variances"]) for own in person.given]
                frames = np.array([own["frames"] for own in person.given])
                self._models[name] = self._merge(models, frames / frames.sum())
        self.names = list(self._models)
        self.revision += bool(people)

    def score(self, turns: Sequence[Floats]) -> Floats:
        return _log_ratios(self._background, [*self._models.values()], [features(turn) for turn in turns])

    def accepts(self, name: str, statistics: Floats) -> bool:
        return bool(self.score([statistics])[0, self.names.index(name)] >= ACCEPTED_NATS)

    def learn(self, name: str, statistics: Floats, *, confirmed: bool = False) -> bool:
        return confirmed or self.accepts(name, statistics)

    def take_learned(self) -> dict[str, Arrays]:
        return {}
