"""`tractd practice`: verdicts on recorded homework, and each person's progress."""

import sys
from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tractd.cli import terminal
from tractd.cli.files import Files, recordings
from tractd.cli.terminal import AsJson, Channel, Failures, Name
from tractd.errors import TractdError

if TYPE_CHECKING:
    from tractd.practice.learner import Learner
    from tractd.practice.targets import Target
    from tractd.practice.tries import Try

app = terminal.group(
    no_args_is_help=True,
    help="Judge tries at a speech sound, and show progress.\n\nExample: tractd practice judge tries.wav --target heed",
)

LearnerName = Annotated[str | None, typer.Option("--speaker", metavar="NAME", help="The learner, if enrolled.")]
VERDICT_WORDS = {"match": "match", "near": "nearly", "miss": "no match", "unsure": "not sure"}


class Table(StrEnum):
    tries = "tries"
    progress = "progress"
    session = "session"


@app.command()
def judge(
    files: Files,
    target: Annotated[str, typer.Option(metavar="SOUND", help="ARPAbet, a keyword such as heed, or a kept target.")],
    speaker: LearnerName = None,
    as_json: AsJson = False,
    channel: Channel = None,
) -> None:
    """Give a verdict on each try in some recordings.

    A try is one word or held sound, with a pause on either side. With --speaker, other talkers' tries are left out.
    Nothing is stored. This is a practice aid, and no basis for a diagnosis.

    Example: tractd practice judge talk.wav --target heed --json
    """
    terminal.explain_first_start()
    from tractd.config.settings import load_settings
    from tractd.names import printable
    from tractd.practice.learner import Learner
    from tractd.practice.record import Record
    from tractd.practice.targets import find_target
    from tractd.practice.tries import tries_in

    settings = load_settings(channel=channel)
    record = Record(settings, speaker)
    aim, learner = find_target(target, record.targets), Learner(settings, record.name)
    if not as_json:
        terminal.say(f"Target: {printable(aim.label)}")
    with Failures() as failures:
        for source in recordings(files):
            try:
                _report(printable(source), tries_in(source, settings.channel_index), aim, learner, as_json)
            except TractdError as error:
                failures.add(error)


def _report(file: str, tries: Iterator[Try], target: Target, learner: Learner, as_json: bool) -> None:
    judged = others = 0
    for attempt in tries:
        if learner.is_someone_else(attempt):
            others += 1
            continue
        judged += 1
        line = {"file": file, **_judged(attempt, target, learner)}
        if as_json:
            terminal.print_json(line)
        else:
            print(f"{file}\t{line['start']:.2f} s\t{VERDICT_WORDS[line['verdict']]}\t{line['advice']}")
    if others:
        terminal.complain(f"{file}: {others} of {others + judged} tries were not {learner.name}'s, and are left out")
    elif not judged:
        terminal.complain(f"{file} holds no speech")


def _judged(attempt: Try, target: Target, learner: Learner) -> dict[str, Any]:
    from msgspec import structs

    from tractd.practice.judge import judge
    from tractd.protocol.speaker_messages import edge_seconds

    found = judge(attempt, target, learner.voice(attempt))
    start, end = (round(edge_seconds(index), 2) for index in attempt.span)
    measures = {name: value for name, value in structs.asdict(found.measures).items() if name != "front_end"}
    verdict = {"match": found.verdict == "match", "verdict": found.verdict, "advice": found.advice}
    return {"start": start, "end": end, "target": target.key, **verdict, **measures}


@app.command()
def targets(speaker: LearnerName = None) -> None:
    """List the sounds that can be practised.

    Example: tractd practice targets
    """
    from tractd.config.settings import load_settings
    from tractd.practice.record import Record
    from tractd.practice.targets import TARGETS, own_target

    own = Record(load_settings(), speaker).targets
    for target in TARGETS.values():
        print(f"{target.key}\t/{target.ipa}/\t{target.label}\t{target.keyword}".rstrip())
    for target in map(own_target, own):
        print(f"{target.key}\tkept, and most like {target.phone}")


@app.command()
def progress(name: Name, as_json: AsJson = False) -> None:
    """Show how many of a person's tries matched, by week and by sound.

    Example: tractd practice progress Ada
    """
    from tractd.config.settings import load_settings
    from tractd.practice.progress import describe, weeks
    from tractd.profiles.store import Store

    found = weeks(Store(load_settings().store_path).tries(name))
    for week in found:
        tries, matches, unsure = week.counts
        if as_json:
            terminal.print_json(describe(week))
        else:
            print(f"week of {week.monday}\t{week.label}\t{matches} of {tries - unsure} matched\t{unsure} not sure")
    if not found:
        terminal.complain(f"{name!r} has no stored tries; choose them as the learner in `tractd ui`")


@app.command()
def export(
    name: Name,
    table: Annotated[Table, typer.Option(help="Every try, the weeks' counts, or the last session.")] = Table.tries,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="A new file, in place of standard output.")] = None,
) -> None:
    """Write a person's practice as CSV.

    Example: tractd practice export Ada --table progress --out ada.csv
    """
    from tractd import system
    from tractd.config.settings import load_settings
    from tractd.exports.practice_tables import progress_csv, tries_csv
    from tractd.practice.progress import sessions
    from tractd.profiles.store import Store

    store = Store(load_settings().store_path)
    name = store.entry(name).name
    tries = store.tries(name)
    if table == Table.session and tries:
        tries = list(sessions(tries)[-1])
    content = (progress_csv if table == Table.progress else tries_csv)(name, tries).encode()
    if out:
        system.write_private(out, content)
    else:
        sys.stdout.buffer.write(content)


@app.command()
def remove(
    name: Name,
    times: Annotated[list[datetime], typer.Argument(metavar="TIME...", help="As in the export's column of times.")],
) -> None:
    """Erase some of a person's tries, such as one that somebody else made.

    Example: tractd practice remove Ada "2027-01-07 16:05:31"
    """
    from tractd.config.settings import load_settings
    from tractd.profiles.commit import commit
    from tractd.profiles.store import Store
    from tractd.profiles.store_requests import ErasePractice

    settings = load_settings()
    seconds = {one.time: datetime.fromtimestamp(int(one.time)) for one in Store(settings.store_path).tries(name)}
    if missing := [time for time in times if time not in seconds.values()]:
        raise TractdError(f"{name!r} has no try at {missing[0]}; `tractd practice export` lists them")
    chosen = [time for time, second in seconds.items() if second in times]
    commit(settings, ErasePractice(name, tries=chosen))
    print(f"Removed {len(chosen)} of {len(seconds)} tries.")


@app.command()
def clear(name: Name) -> None:
    """Erase a person's tries, kept sounds and own targets, for good. They stay enrolled.

    Example: tractd practice clear Ada
    """
    from tractd.config.settings import load_settings
    from tractd.profiles.commit import commit
    from tractd.profiles.store_requests import ErasePractice

    commit(load_settings(), ErasePractice(name, everything=True))
