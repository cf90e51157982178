"""The formant tracker beside Praat's: python -m benchmarks.formants DATA [--plot FILE]

DATA holds vowels/ (Hillenbrand's words and formants.csv), background/ (a folder for each speaker, and speakers.csv)
and rooms/living-room.flac.
"""

import argparse
import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import parselmouth
import soundfile
from scipy import signal

from tractd.dsp.audiofile import audio_files
from tractd.dsp.conditioner import Conditioner
from tractd.dsp.frames import FRAMES_PER_SECOND, RATE, centre_seconds
from tractd.dsp.frontend import frames_of
from tractd.training import synthetic_speech

GROSS = 0.2
TALKERS = {"men": (1.0, 115), "women": (1.17, 210), "children": (1.38, 270)}  # scale and pitch
CEILINGS_HZ = {"men": 5000, "women": 5500, "children": 7000}
PAUSE = np.random.default_rng(0).normal(0, 1e-4, RATE // 5)


def analyse(samples):
    return frames_of(Conditioner(RATE, 1).push(samples))


def ours(samples, times):
    frames = analyse(samples)
    nearest = np.round((times - centre_seconds(0)) * FRAMES_PER_SECOND).astype(int)
    return frames["formants"][nearest.clip(0, len(frames) - 1), :3]


def praat(samples, times, ceiling_hz=5500):
    tracks = parselmouth.Sound(samples, RATE).to_formant_burg(0.01, maximum_formant=ceiling_hz)
    return np.array([[tracks.get_value_at_time(n, time) for n in (1, 2, 3)] for time in times]).reshape(-1, 3)


def errors(found, truth):
    """The mean errors of F1-F3 in Hz, and the share that is missing or far off, as table cells."""
    error = np.abs(found - truth)
    gross = np.mean(~(error <= GROSS * truth)[np.isfinite(truth)])
    return "{:.1f}, {:.1f}, {:.1f} | {:.1f} %".format(*np.nanmean(error, axis=0), 100 * gross)


def noisy(samples, snr_db, slope=0.5):
    """With pink noise (white at a slope of 0), that far below the mean power of the samples that are not pauses."""
    spectrum = np.fft.rfft(np.random.default_rng(1).normal(size=len(samples)))
    noise = np.fft.irfft(spectrum / np.fft.rfftfreq(len(samples), 1 / RATE).clip(50) ** slope, len(samples))
    powers = np.mean(samples[: len(samples) // 400 * 400].reshape(-1, 400) ** 2, axis=1)
    return samples + noise / noise.std() * np.sqrt(powers[powers > powers.max() / 1000].mean()) * 10 ** (-snr_db / 20)


def telephone(samples):
    band = signal.firwin(401, (300, 3400), pass_zero=False, fs=RATE)
    return signal.fftconvolve(samples, band, "same")


def conditions(data):
    room = soundfile.read(data / "rooms" / "living-room.flac")[0]
    room = room[np.abs(room).argmax() :] / np.linalg.norm(room)
    return {
        "clean": lambda samples: samples,
        "pink noise, 15 dB": lambda samples: noisy(samples, 15),
        "white noise, 15 dB": lambda samples: noisy(samples, 15, slope=0),
        "living room": lambda samples: signal.fftconvolve(samples, room)[: len(samples)],
        "telephone band": telephone,
    }


def hillenbrand(data):
    """{talker: [(samples, 8 times, 8 x 3 formants), ...]}"""
    talkers = {}
    with (data / "vowels" / "formants.csv").open() as table:
        for row in csv.DictReader(table):
            times = np.linspace(float(row["start_ms"]), float(row["end_ms"]), 11)[1:9] / 1000
            truth = np.array([[float(row[f"f{n}_{at}"] or "nan") for n in (1, 2, 3)] for at in range(10, 90, 10)])
            samples = soundfile.read(data / "vowels" / f"{row['word']}.flac")[0]
            talkers.setdefault(row["word"][:3], []).append((samples, times, truth))
    return talkers


def joined(words):
    parts = [np.concatenate([PAUSE, samples]) for samples, _, _ in words]
    starts = (np.cumsum([0, *map(len, parts)]) + len(PAUSE)) / RATE
    times = [start + times for start, (_, times, _) in zip(starts, words, strict=False)]
    return np.concatenate(parts), np.concatenate(times), np.concatenate([truth for _, _, truth in words])


def compare(label, recordings, degrade=lambda samples: samples, ceiling_hz=5500):
    recordings = [(degrade(samples), times, truth) for samples, times, truth in recordings]
    truth = np.concatenate([truth for _, _, truth in recordings])
    mine = np.concatenate([ours(samples, times) for samples, times, _ in recordings])
    theirs = np.concatenate([praat(samples, times, ceiling_hz) for samples, times, _ in recordings])
    print(f"| {label} | {errors(mine, truth)} | {errors(theirs, truth)} |", flush=True)


def real_vowels(data):
    print("\nReal vowels\n| Condition | tractd | gross | Praat | gross |")
    talkers = hillenbrand(data)
    for name, degrade in conditions(data).items():
        compare(name, map(joined, talkers.values()), degrade)
    groups = {group: [joined(words) for name, words in talkers.items() if name[0] == group[0]] for group in TALKERS}
    groups["children"] = [
        (signal.resample_poly(x, 5, 6), times / 1.2, truth * 1.2) for x, times, truth in groups["women"]
    ]
    for group, recordings in groups.items():
        compare(group.replace("children", "women, 1.2 times as fast"), recordings, ceiling_hz=CEILINGS_HZ[group])
    words = [word for own in talkers.values() for word in own]
    compare("each word in a file of its own", words)
    compare(
        "a new talker for every word", [joined([words[i] for i in np.random.default_rng(0).permutation(len(words))])]
    )


def synthetic_voices(data):
    print("\nSynthetic running speech\n| Talkers, condition | tractd | gross | Praat | gross |")
    for group, (scale, f0_hz) in TALKERS.items():
        rng, recordings = np.random.default_rng(2**31), []  # far from any seed that the formant network is trained from
        for _ in range(30):
            said = synthetic_speech.babble(rng, 4, scale, f0_hz)
            frames = analyse(said.samples)[:-1]
            times = centre_seconds(frames["index"][frames["voiced"]])
            steps = np.round(times * synthetic_speech.STEPS_PER_SECOND).astype(int)
            sounding = np.isfinite(said.f0_hz[steps])
            recordings.append((said.samples, times[sounding], said.formants_hz[steps[sounding], :3]))
        for name in ("clean", "pink noise, 15 dB", "living room"):
            compare(f"{group}, {name}", recordings, conditions(data)[name], CEILINGS_HZ[group])


def readers(data, group, count=20, seconds=10) -> Iterator[np.ndarray]:
    """Running speech from men, women, or children under ten."""
    with (data / "background" / "speakers.csv").open() as table:
        rows = list(csv.DictReader(table))
    if group == "children":
        rows = [row for row in rows if row["age"] and int(row["age"]) < 10]
    else:
        rows = [
            row for row in rows if row["corpus"] == "librispeech" and row["sex"] == {"men": "m", "women": "f"}[group]
        ]
    for row in rows[-count:]:
        yield soundfile.read(audio_files(data / "background" / row["speaker"])[0], seconds * RATE)[0]


def real_speech(data):
    print("\nReal running speech, tractd / Praat: jumps between frames, then tracks moved by each condition")
    degraded = {name: conditions(data)[name] for name in ("pink noise, 15 dB", "living room")}
    print("| Talkers | voiced | jumps |", " | ".join(degraded), "|")
    for group, ceiling_hz in CEILINGS_HZ.items():
        voiced, moved = [], {}
        for samples in readers(data, group):
            frames = analyse(samples)
            voiced.append(frames["voiced"])
            times = centre_seconds(frames["index"])
            heard = [samples, *(degrade(samples) for degrade in degraded.values())]
            mine = np.array([ours(x, times) for x in heard])
            theirs = np.array([praat(x, times, ceiling_hz) for x in heard]) + 0 * mine  # on the same frames
            for side, (clean, *others) in enumerate((mine, theirs)):
                for column, other in enumerate([np.roll(clean, 1, axis=0), *others]):
                    change = np.abs(other / clean - 1)
                    moved.setdefault((column, side), []).extend(change[np.isfinite(change)] > GROSS)
        cells = [f"{100 * np.mean(moved[n, 0]):.1f} / {100 * np.mean(moved[n, 1]):.1f} %" for n in range(3)]
        print(f"| {group} | {100 * np.concatenate(voiced).mean():.0f} % |", " | ".join(cells), "|", flush=True)


def plot(data, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 6), layout="constrained")
    for row, (group, ceiling_hz) in zip(figure.subplots(3, 2, sharey=True), CEILINGS_HZ.items(), strict=True):
        samples = next(readers(data, group))
        frames = analyse(samples)
        times = centre_seconds(frames["index"][frames["voiced"]])
        tracks = {"tractd": ours(samples, times), "Praat": praat(samples, times, ceiling_hz)}
        for axes, (name, hz) in zip(row, tracks.items(), strict=True):
            *_, image = axes.specgram(np.diff(samples) + 1e-9, NFFT=80, Fs=RATE, noverlap=60, pad_to=256, cmap="gray_r")
            image.set_clim(image.get_clim()[1] - 60)
            axes.plot(times, hz, ".", markersize=3)
            axes.set(xlim=(times[0], times[0] + 2.5), ylim=(0, 5000), title=f"{name}: one of the {group}")
    figure.supxlabel("seconds")
    figure.supylabel("Hz")
    figure.savefig(path, dpi=80)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    for table in (real_vowels, synthetic_voices, real_speech):
        table(arguments.data)
    if arguments.plot:
        plot(arguments.data, arguments.plot)
