"""A picture of a recording: the spectrogram with formants, the articulators and the turns."""

import math
from pathlib import Path

import numpy as np

from tractd.analysis import Analyser, Samples
from tractd.dsp.audiofile import mono_blocks
from tractd.dsp.frames import RATE
from tractd.errors import TractdError
from tractd.exports.rttm import labels
from tractd.exports.whole_file import whole_file
from tractd.names import printable

SHORTEST_SECONDS, LONGEST_SECONDS = 0.1, 600
COLUMNS = 2400  # of the spectrogram, whatever the length
WINDOW_SAMPLES = 96  # short, so that formants show and harmonics do not
TOP_HZ = 5500
RANGE_DB = 55


def plot(analyser: Analyser, path: Path, out: Path, start: float, end: float | None) -> None:
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
    except ImportError as error:
        raise TractdError("plotting needs matplotlib; install tractd with its [plot] extra") from error

    samples = _excerpt(path, start, end, analyser.settings.channel_index)
    analysis = analyser.analysis(Samples(samples[:, None], RATE))
    t, stop = start + analysis.t, start + len(samples) / RATE
    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(13, 8), layout="constrained")
        turns, sound, shapes = figure.subplots(3, sharex=True, height_ratios=[1, 7, 8])

        names = list(dict.fromkeys(turn.name for turn in analysis.turns))
        for (first, last, name, _), label in zip(analysis.turns, labels(analysis.turns), strict=True):
            colour = f"C{names.index(name)}" if name else "grey"
            turns.axvspan(start + first, start + last, color=colour, alpha=0.3, linewidth=0)
            turns.text(start + (first + last) / 2, 0.5, label, ha="center", va="center", clip_on=True)
        turns.set(title=printable(path.name), yticks=[], ylabel="turns")

        levels = spectrogram(samples)
        extent = (start, stop, 0, RATE / 2)
        sound.imshow(levels, "Greys", aspect="auto", origin="lower", extent=extent, vmin=levels.max() - RANGE_DB)
        sound.plot(t, analysis.formants, ".", markersize=2, label=["F1", "F2", "F3", "F4"])
        sound.legend(loc="upper left", bbox_to_anchor=(1, 1), markerscale=5, frameon=False)
        sound.set(ylim=(0, TOP_HZ), ylabel="Hz")

        spacing = max(np.ptp(values) for values in analysis.params.values()) or 1
        rows = -spacing * np.arange(len(analysis.params))
        for row, values in zip(rows, analysis.params.values(), strict=True):
            trace = row + values - (values.min() + values.max()) / 2
            [line] = shapes.plot(t, trace, linewidth=0.8, alpha=0.3)
            shapes.plot(t, np.where(analysis.state == "tracked", trace, np.nan), color=line.get_color())
        shapes.set_yticks(rows, list(analysis.params))
        shapes.set(xlim=(start, stop), xlabel="seconds", ylabel=f"estimated; rows are {spacing:.1f} units apart")
        try:
            with whole_file(out) as draft:
                figure.savefig(draft, dpi=130)
        except ValueError as error:
            raise TractdError(f"cannot write {out}; end its name in .png, .pdf or .svg") from error


def _excerpt(path: Path, start: float, end: float | None, channel: int | None) -> np.ndarray:
    seconds = min(math.inf if end is None else end - start, LONGEST_SECONDS + 1)
    samples = np.concatenate(list(mono_blocks(path, channel, start, max(seconds, 0))))
    if not SHORTEST_SECONDS <= len(samples) / RATE <= LONGEST_SECONDS:
        found = f"{path} has {'more' if len(samples) > RATE else 'less'} from {start:g} s"
        raise TractdError(
            f"a plot shows {SHORTEST_SECONDS} to {LONGEST_SECONDS} s, and {found}; choose --start and --end"
        )
    return samples


def spectrogram(samples: np.ndarray) -> np.ndarray:
    """dB (frequencies, columns). Columns are equally long, each the mean power of the windows centred in it."""
    emphasised = np.pad(np.diff(samples), WINDOW_SAMPLES // 2)
    windows = np.lib.stride_tricks.sliding_window_view(emphasised, WINDOW_SAMPLES)[:: WINDOW_SAMPLES // 3]
    edges = np.linspace(0, len(windows), min(COLUMNS, len(windows)) + 1).round().astype(int)
    groups = np.split(windows, edges[1:-1])
    power = [(np.abs(np.fft.rfft(group * np.hanning(WINDOW_SAMPLES), 256)) ** 2).mean(axis=0) for group in groups]
    return 10 * np.log10(np.array(power).T + 1e-12)
