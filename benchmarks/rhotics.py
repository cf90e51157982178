"""Whether F3 drops in real /r/, and only there: python -m benchmarks.rhotics FOLDER

FOLDER holds a recording for each speaker, beside a TextGrid with a tier of ARPAbet `phones`, as TIMIT's do.
A token's F3 is the median over its middle half, as a share of the median over the speaker's vowels away from /r/.
In /r/ that share should be 0.6 to 0.8 (Hagiwara, 1995). Some reduced or dropped /r/ has no drop to find.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.formants import ours, praat
from tractd.dsp.audiofile import audio_files, read_mono
from tractd.dsp.phone_labels import parse_labels
from tractd.dsp.phones import VOWELS
from tractd.text.textgrid import read_tier, textgrid_of

MISSED_ABOVE, FALSE_BELOW = 0.9, 0.8
GROUPS = {"R": {"R"}, "ER": {"ER"}, "vowels": set(VOWELS) - {"ER"}, "L, W and nasals": {"L", "W", "M", "N", "NG"}}
RHOTIC = {"R", "ER"}


def shares(path):
    """{group: (tokens, 2)}: F3 over the speaker's usual F3, by tractd and by Praat, on the frames that are voiced."""
    samples, intervals = read_mono(path, 3600).astype(float), read_tier(textgrid_of(path), "phones")
    labels = parse_labels(interval.label for interval in intervals)
    phones = [labels[interval.label].phone for interval in intervals]
    times = np.arange(len(samples) // 160) / 100 + 0.0125
    mine = ours(samples, times)[:, 2]
    ceiling_hz = 5000 if np.nanmedian(mine) < 2600 else 5500
    f3 = np.column_stack([mine, praat(samples, times, ceiling_hz)[:, 2] + 0 * mine])
    found = {group: [] for group in GROUPS}
    for n, (start, end, _) in enumerate(intervals):
        middle = f3[np.abs(times - (start + end) / 2) <= (end - start) / 4 + 0.005]
        beside_r = phones[n] not in RHOTIC and RHOTIC & set(phones[max(0, n - 1) : n + 2])
        for group, members in GROUPS.items():
            if phones[n] in members and not beside_r and np.isfinite(middle).all(axis=1).any():
                found[group].append(np.nanmedian(middle, axis=0))
    usual = np.median(found["vowels"], axis=0)
    return {group: np.reshape(tokens, (-1, 2)) / usual for group, tokens in found.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    speakers = [shares(path) for path in audio_files(parser.parse_args().folder)]
    pooled = {group: np.concatenate([speaker[group] for speaker in speakers]) for group in GROUPS}
    pooled = {"R and ER": np.concatenate([pooled["R"], pooled["ER"]])} | pooled
    print("| Tokens | count | fault | tractd | Praat |")
    for group, values in pooled.items():
        rhotic = group in (*RHOTIC, "R and ER")
        fault = "no drop" if rhotic else "false drop"
        wrong = 100 * np.mean(values > MISSED_ABOVE if rhotic else values < FALSE_BELOW, axis=0)
        print(f"| {group} | {len(values)} | {fault} | {wrong[0]:.1f} % | {wrong[1]:.1f} % |")
