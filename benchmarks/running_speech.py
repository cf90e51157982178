"""Both kinds of reference against VocalTractLab's sensors: python -m benchmarks.running_speech FOLDER

The synthetic corpus is made in FOLDER on the first run, which takes about half an hour.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks import vtl_corpus
from tractd.dsp.audiofile import read_mono
from tractd.dsp.frames import centre_seconds
from tractd.dsp.frontend import frames_of
from tractd.models.articulation import MEASURES, Mapper, load_reference
from tractd.models.articulation.features import tracked_frames
from tractd.models.articulation.own_reference import OwnReference
from tractd.models.contracts import Person
from tractd.training.articulatory_corpus import read_corpus
from tractd.training.own_reference import accuracy, fit_own_reference, score


def show(label, report):
    print(f"| {label} | {np.mean(report.r):.3f} | {np.mean(report.rmse):.2f} |")


def ridge(channels, seen, unseen):
    """Ridge regression on all 98 inputs that the reference hears, its strength chosen by cross-validation."""
    x, y = ([tracked_frames(s.frames, cepstral=True).rows for s in seen], [s.track[s.frames["speech"]] for s in seen])
    x, y = np.vstack(x), np.vstack(y)
    whole = np.isfinite(y).all(axis=1)
    model = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-1, 4, 11))).fit(x[whole], y[whole])
    estimates = [model.predict(tracked_frames(s.frames, cepstral=True).rows) for s in unseen]
    return accuracy(channels, estimates, [s.track[s.frames["speech"]] for s in unseen])


def split(sentences):
    held_out = {f"s{number:03}" for number in vtl_corpus.HELD_OUT}
    return [s for s in sentences if s.key not in held_out], [s for s in sentences if s.key in held_out]


def own_reference(folder, channels, voices):
    (seen, unseen), (readings, others) = split(voices["reference"]), split(voices["other"])
    reference = OwnReference(fit_own_reference(channels, seen, 0), "benchmark")

    def after(sentences, aligned):
        mapper = Mapper(reference, adapt=False, speaker="them")
        given = [reference.describe(s.frames, s.key if aligned else None) for s in sentences]
        mapper.set_people({"them": Person(given)})
        return mapper

    def duller(sentence):
        samples = read_mono(folder / "reference" / f"{sentence.key}.wav", 60)
        return sentence._replace(frames=frames_of(np.convolve(samples, [0.1, 0.07, 0.03], "same").astype(np.float32)))

    ours, theirs = score(after([], False), unseen), ridge(channels, seen, unseen)
    print("| Channel | r | ridge r | RMSE, mm | ridge RMSE |\n|---|---|---|---|---|")
    for name, *figures in zip(channels, ours.r, theirs.r, ours.rmse, theirs.rmse, strict=True):
        print(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |")
    print("\n| Voice and model | mean r | mean RMSE, mm |\n|---|---|---|")
    show("the reference's voice", ours)
    show("the same, by ridge regression", theirs)
    dull = [duller(sentence) for sentence in unseen]
    show("a duller, quieter microphone", score(after([], False), dull))
    show("the same, after free speech", score(after(map(duller, seen[:10]), False), dull))
    show("another voice", score(after([], False), others))
    show("the same, after free speech", score(after(readings, False), others))
    for count in (1, 3, 10):
        show(f"the same, after reading {count} of the sentences", score(after(readings[:count], True), others))


def bundled(folder, channels, voices):
    print("\n| Voice | lip height | tongue height | frontness | mean r | tracked |\n|---|---|---|---|---|---|")
    for voice, sentences in voices.items():
        frames = np.concatenate([sentence.frames for sentence in sentences])
        frames["index"] = np.arange(len(frames))
        track = dict(zip(channels, np.vstack([sentence.track for sentence in sentences]).T, strict=True))
        sensors = {
            "lip_height": track["upper_lip_y"] - track["lower_lip_y"],
            "tongue_height": track["tongue_mid_y"],
            "tongue_frontness": track["tongue_mid_x"] + track["tongue_back_x"],
        }
        result = Mapper(load_reference()).push(frames)
        kept = (result.state == 0) & np.isfinite(sensors["lip_height"])
        r = [np.corrcoef(result.measures[kept, MEASURES.index(m)], true[kept])[0, 1] for m, true in sensors.items()]
        print(f"| {voice} | {' | '.join(f'{one:.2f}' for one in [*r, np.mean(r)])} | {kept.mean():.0%} |")

    print("\n| Phone | median mouth_open at its middle |\n|---|---|")
    middles = {phone: [] for phone in ("a", "E", "i", "u", "m", "p", "b")}
    for sentence in voices["reference"]:
        opening = Mapper(load_reference()).push(sentence.frames).mouth_open
        phones, seconds = vtl_corpus.read_phones(folder / "reference" / f"{sentence.key}.seg")
        for phone, middle in zip(phones, np.cumsum(seconds) - seconds / 2, strict=True):
            middles.get(phone, []).append(np.interp(middle, centre_seconds(sentence.frames["index"]), opening))
    for phone, values in middles.items():
        print(f"| {phone} | {np.median(values):.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    vtl_corpus.make_corpus(folder)
    voices = {}
    for voice in ("reference", "other"):
        channels, voices[voice] = read_corpus(folder / voice, vtl_corpus.TRACK_RATE, 0, None, lambda *_: None)
        print(f"{voice}: {len(voices[voice])} sentences, {sum(len(s.frames) for s in voices[voice]) / 100:.0f} s")
    with threadpool_limits(1):
        own_reference(folder, channels, voices)
        bundled(folder, channels, voices)
