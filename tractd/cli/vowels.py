"""`tractd vowels`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from tractd.cli import terminal
from tractd.cli.terminal import Channel, Failures, ReferencePath
from tractd.errors import TractdError


class ChartFormat(StrEnum):
    pdf = "pdf"
    svg = "svg"
    png = "png"


def vowels(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Recordings, or folders of them.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="By default, standard output.")] = None,
    textgrid: Annotated[Path | None, typer.Option(help="The TextGrids' folder, if not beside the audio.")] = None,
    speakers: Annotated[
        str,
        typer.Option(
            metavar="file|folder|N", help="Names a speaker whom the tiers don't: N is the file's first letters."
        ),
    ] = "file",
    phone_tier: Annotated[str | None, typer.Option(metavar="NAME", help="If it is not called `phones`.")] = None,
    word_tier: Annotated[str | None, typer.Option(metavar="NAME", help="If it is not called `words`.")] = None,
    plot: Annotated[bool, typer.Option("--plot", help="Draw each speaker's vowel chart, in FILE-charts/.")] = False,
    plot_format: Annotated[ChartFormat | None, typer.Option(case_sensitive=False, help="pdf by default.")] = None,
    jobs: Annotated[int, typer.Option("--jobs", "-j", min=-1, help="Files at a time; -1 for one a core.")] = 1,
    force: Annotated[bool, typer.Option("--force", help="Replace a table and charts that are there.")] = False,
    channel: Channel = None,
    reference: ReferencePath = None,
) -> None:
    """Measure every vowel of recordings with aligned TextGrids.

    A row for each token: its word and neighbours, pitch, formants and bandwidths at five points, the formants
    normalised by speaker, articulation, and a flag if it is suspect.

    Example: tractd vowels corpus/ --out tokens.csv --plot --jobs 4
    """
    charts = None
    if plot or plot_format:
        charts = out.with_name(f"{out.stem}-charts") if out else Path("vowel-charts")
    if out and out.is_dir():
        raise TractdError(f"{out} is a folder; give --out FILE.csv")
    for target in (out, charts):
        if target and target.exists() and not force:
            raise TractdError(f"{target} already exists; give --force to replace it, or another --out")
    terminal.explain_first_start()
    from tractd.analysis.vowels import Corpus, measure_corpus
    from tractd.config.settings import load_settings
    from tractd.exports import vowel_table

    if charts:
        from tractd.exports import vowel_chart  # now, in case matplotlib is missing

    settings = load_settings(channel=channel, reference=reference)
    naming: Any = int(speakers) if speakers.isdecimal() else speakers
    corpus = Corpus(textgrid, naming, phone_tier, word_tier, settings.channel_index)
    with (
        Failures() as failures,
        terminal.progress_bars(show=bool(out) or not sys.stdout.isatty()) as progress,
        vowel_table.opened(out) as file,
        measure_corpus(corpus, paths, settings, jobs or 1, progress, failures.add) as table,
    ):
        flags = vowel_table.write(table, file)
        spaces = table.speakers()
        if charts:
            vowel_chart.draw_all(spaces, charts, plot_format or ChartFormat.pdf, progress)
        terminal.say(_summary(table.tokens, len(spaces), flags))


def _summary(tokens: int, speakers: int, flags: dict[str, int]) -> str:
    reasons = ", ".join(f"{count} {reason}" for reason, count in flags.items())
    return (
        f"{tokens} vowel{'s' * (tokens != 1)} by {speakers} speaker{'s' * (speakers != 1)}; flags: {reasons or 'none'}"
    )
