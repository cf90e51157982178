"""Scores speech against the enrolled people: by their GMMs, fused with their embeddings where there is an embedder."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tractd.models.mixture import Floats
from tractd.models.speakers.confidence import posteriors
from tractd.models.speakers.embeddings import SECONDS, EnrolledEmbeddings, Fusion, in_band_of
from tractd.models.speakers.evidence import Evidence
from tractd.models.speakers.system import EnrolledSpeakers

if TYPE_CHECKING:
    from tractd.models.speakers.embedder import Embedder

LISTED = 5
# As `benchmarks/speakers/fusion.py` fits it, but for a lower `brevity`, so that about 1 % of guests are named.
ENROLLED_FUSION = Fusion(cosine=32.9, brevity=3.0, band=0.2, others=-22.0, gmm=0.46, offset=-6.0)

LEARNING_CONFIDENCE = 0.8  # keeps out turns that fit two people
# One turn learned from a stranger would get them named ever after, so learning takes a far higher score than naming.
# The turn must also fit the enrolment alone, which learning never moves, so that a model cannot drift from its owner.
LEARNING_NATS, ANCHOR_NATS = 5.5, 2.5
LEAST_LEARNED_SECONDS = 1.5


class Verdict(NamedTuple):
    """The best candidate, whether or not good enough to be named."""

    best: str | None = None
    confidence: float = 0.0
    scores: tuple[tuple[str, float], ...] = ()

    def name(self, threshold: float) -> str | None:
        return self.best if self.confidence >= threshold else None


class Recogniser(NamedTuple):
    """The enrolled people, as each model knows them. Anyone who has no embeddings yet is left to the GMMs."""

    people: EnrolledSpeakers
    embeddings: EnrolledEmbeddings | None = None

    @property
    def embedder(self) -> Embedder | None:
        return self.embeddings.embedder if self.embeddings else None

    @property
    def revision(self) -> tuple[int, int]:
        """Changes whenever someone is added, replaced or removed."""
        return self.people.revision, self.embeddings.revision if self.embeddings else -1

    def score(self, turns: Sequence[Evidence]) -> Floats:
        """The calibrated log of p(evidence | person) / p(evidence | a stranger): (turns, people)."""
        if not self.people.names:
            return np.zeros((len(turns), 0))
        scores = self.people.score([turn.statistics for turn in turns])
        if self.embeddings is None:
            return scores
        heard = np.array([turn.embedding for turn in turns])
        return _fused(heard, self.embeddings.models(self.people.names), scores)

    def judge(self, scores: Floats) -> list[Verdict]:
        """A verdict for each row of (verdicts, people) log likelihood ratios."""
        names, verdicts = self.people.names, []
        if not names:
            return [Verdict()] * len(scores)
        for own, chances, best in zip(
            scores, posteriors(scores), np.argsort(-scores)[:, :LISTED].tolist(), strict=True
        ):
            listed = tuple((names[one], float(own[one])) for one in best)
            verdicts.append(Verdict(names[best[0]], float(chances[best[0]]), listed))
        return verdicts

    def accepts(self, verdict: Verdict, turn: Evidence) -> bool:
        """The learning guard: whether a turn is so surely the best candidate's that their models may learn from it."""
        if verdict.best is None or verdict.confidence < LEARNING_CONFIDENCE:
            return False
        enrolment = self._enrolment(verdict.best, turn)
        if enrolment is None:
            return self.people.accepts(verdict.best, turn.statistics)
        anchor = _fused(turn.embedding[None], enrolment, np.zeros((1, 1)))[0, 0]
        long_enough = turn.embedding[SECONDS] >= LEAST_LEARNED_SECONDS
        return bool(long_enough and verdict.scores[0][1] >= LEARNING_NATS and anchor >= ANCHOR_NATS)

    def learn(self, name: str, turn: Evidence) -> None:
        """Adapt a person's models to a turn that the guard accepted."""
        self.people.learn(name, turn.statistics, confirmed=True)
        if self.embeddings and self._enrolment(name, turn) is not None:
            self.embeddings.learn(name, turn.embedding)

    def _enrolment(self, name: str, turn: Evidence) -> Floats | None:
        """A person's embeddings without what was learned, if the embedder has heard both them and this turn."""
        if self.embeddings is None or not turn.embedding[SECONDS]:
            return None
        enrolment = self.embeddings.models([name], learned=False)
        return enrolment if enrolment.any() else None


def _fused(heard: Floats, people: Floats, gmm_scores: Floats) -> Floats:
    return ENROLLED_FUSION.log_ratios(heard[:, None], in_band_of(heard, people), gmm_scores)
