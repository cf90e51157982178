"""`tractd speakers`: managing the profiles."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tractd.cli import terminal
from tractd.cli.terminal import AsJson, Name

if TYPE_CHECKING:
    from tractd.profiles.store_requests import Change

app = terminal.group()


def _commit(change: Change) -> None:
    from tractd.config.settings import load_settings
    from tractd.profiles.commit import commit

    commit(load_settings(), change)


@app.callback(invoke_without_command=True)
def speakers(context: typer.Context, as_json: AsJson = False) -> None:
    """Manage people and their recordings.

    Example: tractd speakers forget Ada
    """
    if context.invoked_subcommand is None:
        list_people(context, as_json)


@app.command("list")
def list_people(context: typer.Context, as_json: AsJson = False) -> None:
    """List who is enrolled.

    Example: tractd speakers list --json
    """
    from tractd.config.settings import load_settings
    from tractd.profiles.store import Store

    as_json = terminal.wants_json(context)
    entries = Store(load_settings().store_path).entries()
    for name, _, _, enrolments, calibrations, adapted in entries:
        if as_json:
            terminal.print_json(
                {"name": name, "enrolments": enrolments, "calibration_takes": calibrations, "adapted": adapted}
            )
        else:
            counts = f"enrolments: {enrolments}, calibrations: {calibrations}"
            print(f"{name}\t{counts}, adapted: {'yes' if adapted else 'no'}")
    if not entries:
        terminal.complain("nobody is enrolled yet; see `tractd enroll --help`")


@app.command()
def recordings(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", show_default=False)] = None, as_json: AsJson = False
) -> None:
    """List a person's recordings, or everyone's.

    Exits with 1 if one is damaged.

    Example: tractd speakers recordings Ada
    """
    from tractd.config.settings import load_settings
    from tractd.names import resolve_name
    from tractd.profiles.recordings import summaries
    from tractd.profiles.store import Store

    store = Store(load_settings().store_path)
    names = [entry.name for entry in store.entries()]
    with terminal.Failures() as failures:
        for person in [resolve_name(name, names)] if name else names:
            for one in summaries(store, person):
                if as_json:
                    terminal.print_json({"name": person} | one._asdict())
                else:
                    kind = "enrolment" if one.prompt is None else f"calibration {one.prompt!r}"
                    added = time.strftime("%Y-%m-%d %H:%M", time.localtime(one.added)) if one.added else ""
                    length = "damaged" if one.seconds is None else f"{one.seconds} s"
                    print(person, one.number, kind, length, added, sep="\t")
                if one.seconds is None:
                    failures.add(f"recording {one.number} is damaged; `tractd speakers remove` erases it")


@app.command()
def remove(name: Name, number: Annotated[int, typer.Argument(metavar="NUMBER", min=0, max=2**62)]) -> None:
    """Erase one of a person's recordings.

    With an enrolment goes what was learned from overheard speech, which that recording may have misled.

    Example: tractd speakers remove Ada 7
    """
    from tractd.names import clean_name
    from tractd.profiles.store_requests import Remove

    _commit(Remove(clean_name(name), number))


@app.command()
def rename(name: Name, new_name: Annotated[str, typer.Argument(metavar="NEW_NAME")]) -> None:
    """Give a person another name.

    Example: tractd speakers rename Ada "Ada L."
    """
    from tractd import names
    from tractd.profiles.store_requests import Rename

    _commit(Rename(names.clean_name(name), names.new_name(new_name)))


@app.command()
def reset(
    name: Name, calibration: Annotated[bool, typer.Option("--calibration", help="Drop the calibration too.")] = False
) -> None:
    """Drop what was learned from overheard speech.

    The person's models return to their enrolment and calibration.

    Example: tractd speakers reset Ada
    """
    from tractd.names import clean_name
    from tractd.profiles.store_requests import Reset

    _commit(Reset(clean_name(name), calibration))


@app.command()
def forget(name: Name) -> None:
    """Erase a person from the store, for good.

    Example: tractd speakers forget Ada
    """
    from tractd.names import clean_name
    from tractd.profiles.store_requests import Forget

    _commit(Forget(clean_name(name)))


@app.command()
def export(name: Name, file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Write a whole profile, recordings included, to a new file.

    Example: tractd speakers export Ada ada.tractd
    """
    from tractd.config.settings import load_settings
    from tractd.profiles.transfer import export_profile

    export_profile(load_settings(), name, file)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    name: Annotated[str | None, typer.Option(help="Use this name, not the file's.")] = None,
) -> None:
    """Add a person from an exported file.

    Example: tractd speakers import ada.tractd
    """
    terminal.explain_first_start()
    from tractd.config.settings import load_settings
    from tractd.profiles.transfer import import_profile

    print(f"Imported {import_profile(load_settings(), file, name)}.")
