"""Commands that set tractd up: settings, keys and the service."""

import os
from pathlib import Path
from typing import Annotated

import typer

from tractd.cli import terminal
from tractd.cli.terminal import AsJson
from tractd.cli.wyoming import DEFAULT_ASR, DEFAULT_URI, Asr, OnlyKnown, Tag, Uri
from tractd.errors import TractdError

System = Annotated[bool, typer.Option("--system", help="The system unit, for appliances with raw ALSA. Needs root.")]
Proxy = Annotated[bool, typer.Option("--wyoming", help="The unit of the Wyoming proxy, not the daemon's.")]


def config(
    template: Annotated[bool, typer.Option("--template", help="Print a commented settings file.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show and check the settings.

    Example: tractd config --template > ~/.config/tractd/config.toml
    """
    import msgspec

    from tractd.config import settings as source
    from tractd.daemon.supervisor.publisher import check_endpoint
    from tractd.daemon.supervisor.reloading import check_models

    if template:
        print(source.TEMPLATE.read_text(), end="")
        return
    settings = source.load_settings()
    check_endpoint(settings)
    check_models(settings, source.Settings())
    if path := settings.embedder_path:
        from tractd.models.speakers.embedder import load_embedder

        load_embedder(path)
    if as_json:
        terminal.print_json(settings)
        return
    origins = {key: origin for origin, layer in source.layers({}) for key in layer}
    print(f"# settings: {source.config_path()}\n# profiles: {settings.store_path}")
    for key, value in msgspec.structs.asdict(settings).items():
        print(f"{key} = {msgspec.json.encode(value).decode()}" + (f"  # from {origins[key]}" if key in origins else ""))


def keys(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A subscriber's key; else the daemon's.")
    ] = None,
) -> None:
    """Make a CURVE key, and print its public half.

    A key that already exists is kept. On the daemon's machine, run `tractd keys`. For each subscriber, run
    `tractd keys FILE`, and add what it prints to the daemon's allowed_keys setting.

    Example: tractd keys laptop.key
    """
    from tractd.protocol.keys import make_key, read_key_pair, server_key_path

    path = file or server_key_path()
    if not path.exists():
        make_key(path)
        terminal.say(f"The secret key is in {path}. Its public half:")
    print(read_key_pair(path)[0].decode())


service = terminal.group(no_args_is_help=True)


@service.callback()
def service_commands() -> None:
    """Install or remove the systemd service.

    Example: tractd service install
    """


@service.command()
def install(
    system: System = False,
    account: Annotated[str | None, typer.Option(help="Whom the system unit runs as. By default, who ran sudo.")] = None,
    show: Annotated[bool, typer.Option("--print", help="Only print the unit.")] = False,
    proxy: Proxy = False,
    uri: Uri = DEFAULT_URI,
    asr: Asr = DEFAULT_ASR,
    tag: Tag = False,
    only_known: OnlyKnown = False,
) -> None:
    """Write the unit for this installation, enable it and start it.

    The options from --uri on are those of `tractd wyoming`, and go with --wyoming.

    Example: tractd service install
    """
    from tractd import service
    from tractd.bridges.wyoming.addresses import Address

    if not proxy and (tag or only_known or (uri, asr) != (DEFAULT_URI, DEFAULT_ASR)):
        raise TractdError("--uri, --asr, --tag and --only-known are the proxy's options; add --wyoming")
    switches = [flag for flag, given in (("--tag", tag), ("--only-known", only_known)) if given]
    proxy_options = [f"--uri={Address.parse(uri)}", f"--asr={Address.parse(asr)}", *switches] if proxy else None
    account = account or (os.environ.get("SUDO_USER") if system else None)
    if system != bool(account):
        raise TractdError("the system unit runs as an ordinary account; give both --system and --account NAME")
    if show:
        print(service.unit_text(account, proxy_options), end="")
    else:
        check = f"systemctl {'' if system else '--user '}status tractd-wyoming" if proxy else "tractd status"
        print(f"Installed {service.install(account, proxy_options)}. `{check}` says how it is.")


@service.command()
def uninstall(system: System = False, proxy: Proxy = False) -> None:
    """Stop the service and remove its unit. Profiles stay.

    Example: tractd service uninstall
    """
    from tractd import service

    print(f"Removed {service.uninstall(system, proxy)}.")
