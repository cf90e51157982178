"""The default system without each of its parts, retrained, at 1.5, 4 and 16 s of enrolment."""

from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from benchmarks.speakers.trials import Clips, arguments, percent, row, score, statistics_of
from tractd.models.speakers import load_system, statistics, supervectors, training
from tractd.models.speakers.bands import Band
from tractd.models.speakers.speech import Spaces
from tractd.training.speaker_corpus import Spool, read_speakers, speaker_folders

DRAWS = 20
ENROLMENTS = ((1, slice(100, 250)), (1, slice(None)), (4, slice(None)))  # clips, and the frames used of each


def no_cohort(_, vectors):
    return np.zeros(len(vectors), np.float32), np.ones(len(vectors), np.float32)


# The patches that remove a part, and whether the voice space must be trained again.
WITHOUT = {
    "Nothing (the default)": ([], False),
    "Neighbours' prior": ([(supervectors, "NEIGHBOUR_FRAMES", 0.0)], False),
    "Cohort normalisation": ([(supervectors.SupervectorSpace, "_strangers", no_cohort)], False),
    "Covariance": ([(supervectors, "SHAPE_WEIGHT", 1e-3)], True),
    "Channel removal": ([(statistics, "CHANNEL_SHARE", 0.0)], True),
    "Saturation of offsets": ([(statistics, "SATURATION", 1e3)], True),
    "Shrinking": ([(supervectors.Shrink, "apply", lambda _, vectors, power: vectors)], True),
}


def measure(system, clips):
    """For each enrolment length: closed-set errors, and the share of other-recording trials missed at 0.5 % false."""
    rng, heard, cells = np.random.default_rng(0), statistics_of(system, clips.frames), []
    for count, part in ENROLMENTS:
        draws = np.array([clips.draw(rng, count) for _ in range(DRAWS)])
        enrolled = draws.reshape(-1, count)
        takes = [[clips.frames[clip][part] for clip in own] for own in enrolled]
        takes = [
            own if own[0]["speech"].any() else [clips.frames[first]]
            for own, first in zip(takes, enrolled[:, 0], strict=True)
        ]
        scores, kinds = score(system, takes, heard), clips.kinds(enrolled).T
        same, other = np.mean([clips.errors(*pair) for pair in zip(draws, np.split(scores, DRAWS, 1), strict=True)], 0)
        cells.append(
            f"{same:.2f} / {other:.1f} / {percent(scores[kinds == 2] < np.percentile(scores[kinds == 0], 99.5)):.1f}"
        )
    return cells


def retrained(system, speakers):
    mixture = system.spaces[Band.WIDE].background.mixture
    space = training.fit_space(speakers, Band.WIDE, mixture, np.random.default_rng(0))
    spaces = {Band.WIDE: space, Band.NARROW: system.spaces[Band.NARROW]}
    return replace(system, spaces=Spaces({band: one.background for band, one in spaces.items()}, spaces.get))


if __name__ == "__main__":
    data = arguments(__doc__).data
    test_clips, bundled = Clips(data), load_system()
    row("Without", "1.5 s", "4 s", "16 s")
    with Spool(
        read_speakers(speaker_folders(data / "background"), np.random.default_rng(0), lambda *_: None)
    ) as speakers:
        for label, (patches, retrain) in WITHOUT.items():
            with ExitStack() as stack:
                for target in patches:
                    stack.enter_context(patch.object(*target))
                row(label, *measure(retrained(bundled, speakers) if retrain else bundled, test_clips))
        with Spool(steps[:, :1] for steps in speakers) as clean:
            row("Degraded copies", *measure(retrained(bundled, clean), test_clips))
