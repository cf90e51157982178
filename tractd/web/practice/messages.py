"""What the page is told about practice, as plain JSON values. Importing this does not load the front end."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tractd.models.articulation import Articulation
from tractd.practice import progress
from tractd.practice.record import Record
from tractd.practice.targets import TARGETS, Target, label_of, own_target
from tractd.practice.vowel_norms import typical_hz
from tractd.profiles.practice_records import Measures, OwnTarget, TryRecord
from tractd.web.pose import add_pose

if TYPE_CHECKING:
    from tractd.practice.tries import Try
    from tractd.practice.verdicts import Gauge


def describe_targets() -> list[dict[str, Any]]:
    """Formants are a man's, whose scale is 1."""
    return [
        _names(target) | {"formants": typical_hz(key).round().tolist() if target.kind == "vowel" else None}
        for key, target in TARGETS.items()
    ]


def describe_record(record: Record, target: Target | None) -> dict[str, Any]:
    """The session's count is of the tries at this target, or with none of them all."""
    tries = [one for one in record.session if target is None or one.target == target.key]
    return {
        "person": record.name,
        "own_targets": list(map(_own, record.targets)),
        "session": progress.count(tries)._asdict(),
        "kept": [
            {"id": kept.number, "time": kept.time, "label": label_of(kept.target), "verdict": kept.verdict}
            for kept in record.kept
        ],
    }


def describe_weeks(tries: Iterable[TryRecord]) -> list[dict[str, Any]]:
    return list(map(progress.describe, progress.weeks(tries)))


def describe_gauges(gauges: Iterable[Gauge]) -> list[dict[str, Any]]:
    return [gauge._asdict() for gauge in gauges]


def describe_moments(attempt: Try, mouth: Articulation) -> list[dict[str, Any]]:
    """Each frame of a try, as the page holds the frames of live speech."""
    moments = []
    for place, frame in enumerate(attempt.frames):
        voiced = bool(frame["voiced"] and frame["speech"])
        formants = frame["formants"][:3].round().tolist() if voiced else None
        moment = {"stream": "try", "frame": place, "voiced": voiced, "formants": formants}
        moments.append(add_pose(moment | named_shape(mouth, place) | {"scale": float(mouth.scale[place])}))
    return moments


def named_shape(mouth: Articulation, place: int) -> dict[str, dict[str, float]]:
    """One frame's `params` and `visemes`."""
    return {
        group.field: dict(zip(group.names, mouth.group(group.field)[place].round(3).tolist(), strict=True))
        for group in mouth.layout.groups
        if group.field in ("params", "visemes")
    }


def formants_at_scale_1(measures: Measures, log_scale: float) -> list[int] | None:
    hertz = [value for value in (measures.f1, measures.f2, measures.f3) if value]
    return [round(value / math.exp(log_scale)) for value in hertz] if len(hertz) == 3 else None


def _names(target: Target) -> dict[str, Any]:
    fields = ("key", "kind", "ipa", "spelling", "word", "phone", "how", "label")
    return {field: getattr(target, field) for field in fields}


def _own(kept: OwnTarget) -> dict[str, Any]:
    model = kept.model
    own = _names(own_target(kept)) | {
        "params": model.params,
        "visemes": model.visemes,
        "formants": formants_at_scale_1(model.measures, model.log_scale) if model.vowel else None,
        "has_audio": kept.flac is not None,
    }
    return add_pose(own)
