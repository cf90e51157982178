"""Commands that work on recordings, with no daemon."""

import sys
from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tractd.cli import terminal
from tractd.cli.terminal import AsJson, Channel, Failures, NoAdapt, ReferencePath, SpeakerName
from tractd.errors import TractdError

if TYPE_CHECKING:
    from tractd.models.contracts import Progress

Files = Annotated[list[str], typer.Argument(metavar="FILE...", help="Recordings, or folders of them.")]


class Format(StrEnum):
    jsonl = "jsonl"
    csv = "csv"
    npz = "npz"
    textgrid = "textgrid"
    rttm = "rttm"


def analyze(
    files: Files,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write DIR/STEM.FORMAT for each file.")] = None,
    form: Annotated[Format | None, typer.Option("--format", case_sensitive=False, help="jsonl by default.")] = None,
    tier: Annotated[list[str] | None, typer.Option(help="A CSV row for each labelled interval. Repeatable.")] = None,
    textgrid: Annotated[Path | None, typer.Option(help="The tier's file or folder, if not beside the audio.")] = None,
    two_pass: Annotated[bool, typer.Option("--two-pass", help="Adapt over all the files first, then freeze.")] = False,
    jobs: Annotated[int, typer.Option("--jobs", "-j", min=-1, help="Files at a time; -1 for one a core.")] = 1,
    force: Annotated[bool, typer.Option("--force", help="Replace files that are already in DIR.")] = False,
    no_adapt: NoAdapt = False,
    speaker: SpeakerName = None,
    channel: Channel = None,
    reference: ReferencePath = None,
) -> None:
    """Analyse recordings at full speed.

    Each file starts from the stored profiles and adapts in memory. The store is never written.

    Example: tractd analyze corpus/ --out results --format csv --jobs 4
    """
    terminal.explain_first_start()
    from tractd.config.settings import load_settings
    from tractd.exports.batch import Batch, shared_analyser, stems

    form = form or (Format.csv if tier else Format.jsonl)
    if (tier and form != Format.csv) or (textgrid and not tier):
        raise TractdError("intervals are written as CSV, from a tier; give --tier NAME and no other --format")
    if not out and (jobs != 1 or form in (Format.npz, Format.textgrid)):
        raise TractdError(f"{'--jobs' if jobs != 1 else form} cannot write to standard output; give --out DIR")
    if two_pass and no_adapt:
        raise TractdError("--two-pass adapts and --no-adapt does not; choose one")
    sources = recordings(files)
    renamed = [pair for pair in zip(sources, stems(sources), strict=True) if Path(pair[0]).stem != pair[1]]
    if textgrid and (renamed if textgrid.is_dir() else sources[1:]):
        raise TractdError("several recordings would share one TextGrid; put each beside its own, without --textgrid")
    settings = load_settings(adapt=False if no_adapt else None, speaker=speaker, channel=channel, reference=reference)
    analyser = shared_analyser(settings)
    if settings.speaker and analyser.settings.speaker not in analyser.mouths():
        terminal.complain(f"{settings.speaker!r} has no profile, so their model starts afresh")

    with Failures() as failures, terminal.progress_bars(show=bool(out) or not sys.stdout.isatty()) as progress:
        frozen = None
        if two_pass and form != Format.rttm:  # turns do not depend on it
            frozen = analyser.first_pass(_in_own_order(sources, progress))
        batch = Batch(settings, form.value, frozen, list(dict.fromkeys(tier or ())), textgrid, force)
        if out:
            for source, stem in renamed:
                terminal.complain(f"another file has the same stem, so {source} goes to {batch.target(out, stem)}")
            outcomes = batch.to_files(sources, out, jobs or 1)
        else:
            outcomes = batch.to_stream(sources, sys.stdout.buffer)
        progress("analysing", 0, len(sources))
        for done, problem in enumerate(outcomes, 1):
            progress("analysing", done, len(sources))
            if problem:
                failures.add(problem)


def identify(files: Files, as_json: AsJson = False, channel: Channel = None) -> None:
    """Say who speaks in each recording.

    Example: tractd identify message.wav --json
    """
    terminal.explain_first_start()
    from tractd.analysis import Analyser
    from tractd.config.settings import load_settings
    from tractd.names import printable
    from tractd.protocol.speaker_messages import scores

    analyser = Analyser(load_settings(channel=channel, adapt=False))
    if not analyser.voices():
        terminal.complain("nobody is enrolled yet; see `tractd enroll --help`")
    with Failures() as failures:
        for source in recordings(files):
            try:
                guess = analyser.identify(source)
            except TractdError as error:
                failures.add(error)
                continue
            file, confidence = printable(source), round(float(guess.confidence), 3)
            if as_json:
                terminal.print_json(
                    {"file": file, "name": guess.name, "confidence": confidence, "scores": scores(guess)}
                )
            elif guess.name:
                print(f"{file}: {guess.name} (confidence {confidence:.2f})")
            else:
                print(f"{file}: {'a stranger' if guess.speech else 'no speech'}")


def plot(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    out: Annotated[Path | None, typer.Option(help="A .png, .pdf or .svg file, or a folder for STEM.png.")] = None,
    start: Annotated[float, typer.Option(min=0, help="Seconds.")] = 0,
    end: Annotated[float | None, typer.Option(min=0, help="Seconds.")] = None,
    speaker: SpeakerName = None,
    channel: Channel = None,
    reference: ReferencePath = None,
) -> None:
    """Draw a recording's formants, articulators and turns.

    Example: tractd plot interview.wav --end 10 --out first.pdf
    """
    terminal.explain_first_start()
    from tractd.analysis import Analyser
    from tractd.config.settings import load_settings
    from tractd.exports import plot

    target = out if out and out.suffix else (out or Path()) / f"{file.stem}.png"
    if target != out and target.exists():
        raise TractdError(f"{target} already exists; name it with --out to replace it")
    plot.plot(Analyser(load_settings(speaker=speaker, channel=channel, reference=reference)), file, target, start, end)
    print(target)


def recordings(arguments: Sequence[str]) -> list[str]:
    """Files as they were given, and the recordings in each folder."""
    from tractd.dsp.audiofile import audio_files

    found = [
        str(path)
        for given in arguments
        for path in (audio_files(Path(given), count_others=True) if Path(given).is_dir() else [given])
    ]
    if not found:
        raise TractdError(f"there are no recordings in {arguments[0]}; check the folder")
    return found


def _in_own_order(sources: Sequence[str], progress: Progress) -> Iterator[str]:
    """So that the order in which they were given makes no difference."""
    for done, source in enumerate(sorted(sources, key=lambda source: Path(source).parts[::-1])):
        progress("adapting", done, len(sources))
        yield source
