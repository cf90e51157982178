"""A chart of one speaker's vowels in the plane of F2 and F1, with a mean and an ellipse for each."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.analysis.vowels.vowel_space import SpeakerVowels
from tractd.errors import TractdError
from tractd.exports.whole_file import whole_file
from tractd.models.contracts import Progress
from tractd.names import distinct

try:
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.patheffects import withStroke
    from matplotlib.transforms import Bbox
except ImportError as error:
    raise TractdError("plotting needs matplotlib; install tractd with its [plot] extra") from error

COVERED_SHARE = 0.68  # of a vowel's tokens lie in its ellipse, if they are normal
_ELLIPSE_TOKENS = 4  # fewer give a mean alone
_VECTOR_POINTS = 5000  # more are drawn as an image, or a PDF would take long to open
_LONGEST_STEM = 60  # characters, so that any file system takes it
_TICKS_HZ = np.array([*range(100, 800, 100), 800, 1000, 1200, 1500, 2000, 2500, 3000, 3500, 4000])
_DOT_POINTS = 6
_AROUND = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])
_LABEL_PLACES = np.concatenate([_AROUND, 2 * _AROUND])  # best first; at 1, a label just clears its dot
# Safe for the colour-blind.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#aa4499", "#997700", "#332288", "#cc3355", "#555555")
# Fonts that journals take.
_STYLE: Any = {"text.parse_math": False, "font.size": 9, "pdf.fonttype": 42, "svg.fonttype": "none"}


def draw_all(speakers: Mapping[str, SpeakerVowels], folder: Path, suffix: str, progress: Progress) -> None:
    """Write folder/SPEAKER.suffix for each."""
    stems = distinct([re.sub(r"[^\w -]", "_", speaker)[:_LONGEST_STEM] for speaker in speakers])
    for done, (stem, (speaker, vowels)) in enumerate(zip(stems, speakers.items(), strict=True), 1):
        with rc_context(_STYLE), whole_file(folder / f"{stem}.{suffix}") as draft:
            chart(speaker, vowels).savefig(draft, dpi=300)
        progress("drawing", done, len(speakers))


def chart(speaker: str, vowels: SpeakerVowels) -> Figure:
    """Only tokens without a flag are drawn, and a vowel's unstressed ones only if it has no others."""
    shown: dict[str, NDArray] = {}
    for (vowel, _), hz in sorted(vowels.midpoints_hz.items()):  # a stressed category sorts first
        if len(hz):
            shown.setdefault(vowel, hz[:, [1, 0]])
    count = sum(map(len, shown.values()))
    figure = Figure(figsize=(5.5, 4.4), layout="constrained")
    axes = figure.subplots()
    colours = _colours(list(shown.values()))
    for hz, colour in zip(shown.values(), colours, strict=True):
        opacity = np.clip(10 / count**0.5, 0.08, 0.5)
        axes.scatter(
            hz[:, 0], hz[:, 1], s=5, color=colour, alpha=opacity, linewidths=0, rasterized=count > _VECTOR_POINTS
        )
        if len(hz) >= _ELLIPSE_TOKENS:
            axes.plot(*np.exp(ellipse(np.log(hz))).T, color=colour, linewidth=0.8)
    axes.set(xscale="log", yscale="log", xlabel="F2 (Hz)", ylabel="F1 (Hz)")
    axes.set_title(f"{speaker}  (n = {count})", loc="left")
    for axis, (low, high) in ((axes.xaxis, axes.get_xlim()), (axes.yaxis, axes.get_ylim())):
        ticks = _TICKS_HZ[(low <= _TICKS_HZ) & (high >= _TICKS_HZ)]
        axis.set_ticks(ticks, map(str, ticks))
        axis.set_ticks([], minor=True)
        axis.set_inverted(True)
    axes.grid(color="0.92", linewidth=0.5)
    axes.set_axisbelow(True)
    _draw_means(axes, {vowel: np.exp(np.log(hz).mean(axis=0)) for vowel, hz in shown.items()}, colours)
    return figure


def ellipse(points: NDArray) -> NDArray:
    """(101, 2): the outline that holds COVERED_SHARE of a normal law fitted to points (tokens, 2)."""
    variances, directions = np.linalg.eigh(np.cov(points.T))
    angles = np.linspace(0, 2 * np.pi, 101)
    radii = np.sqrt(-2 * np.log(1 - COVERED_SHARE) * variances.clip(0))
    return points.mean(axis=0) + np.column_stack([np.cos(angles), np.sin(angles)]) * radii @ directions.T


def _draw_means(axes: Any, means_hz: Mapping[str, NDArray], colours: list[str]) -> None:
    """A dot at each mean. Its label takes the nearest place that covers no dot and no earlier label."""
    axes.figure.draw_without_rendering()  # fixes the layout, and so where each mean falls
    pixels_per_point = axes.figure.dpi / 72
    dots = [axes.transData.transform(mean) for mean in means_hz.values()]
    taken = [Bbox([dot, dot]).padded(_DOT_POINTS / 2 * pixels_per_point) for dot in dots]
    style = {"size": 10, "weight": "bold", "ha": "center", "va": "center", "textcoords": "offset points", "zorder": 5}
    halo = [withStroke(linewidth=2.5, foreground="white")]
    for (vowel, mean), colour in zip(means_hz.items(), colours, strict=True):
        axes.plot(*mean, "o", color=colour, markersize=_DOT_POINTS, markeredgecolor="white", zorder=4)
        label = axes.annotate(vowel, mean, (0, 0), color=colour, path_effects=halo, in_layout=False, **style)
        box = label.get_window_extent()
        reach = box.size / 2 + (_DOT_POINTS / 2 + 0.5) * pixels_per_point
        shift = min(_LABEL_PLACES * reach, key=lambda shift: box.translated(*shift).count_overlaps(taken))
        label.xyann = shift / pixels_per_point
        taken.append(box.translated(*shift))


def _colours(vowels: list[NDArray]) -> list[str]:
    """Each vowel takes the colour whose nearest user is farthest from it."""
    users: dict[str, list[NDArray]] = {colour: [] for colour in _COLOURS}
    chosen = []
    for hz in vowels:
        centre = np.log(hz).mean(axis=0)
        room = {colour: min((np.hypot(*(centre - c)) for c in used), default=np.inf) for colour, used in users.items()}
        chosen.append(max(room, key=room.__getitem__))
        users[chosen[-1]].append(centre)
    return chosen
