"""`checker login`: sign in to a server that uses OAuth."""

from dataclasses import replace
from pathlib import Path

import click

from checker.cli.common import output
from checker.cli.common.options import config_option
from checker.config.load import load
from checker.survey.selection import require_known
from checker.system import files


@click.command("login")
@click.argument("name", metavar="SERVER")
@config_option
@click.option(
    "--scope",
    "scopes",
    multiple=True,
    metavar="NAME",
    help="Ask for this scope. Repeat it for several. Default: the agent's, else the server's.",
)
@click.option("--client-id", metavar="ID", help="Use a client that is already registered.")
@click.option("--redirect-uri", metavar="URL", help="That client's address on this machine.")
def command(
    name: str,
    config_path: Path | None,
    scopes: tuple[str, ...],
    client_id: str | None,
    redirect_uri: str | None,
) -> None:
    """Sign in to a server that uses OAuth, in your browser.

    The tokens are kept outside the repository, and the other commands use and refresh them.
    """
    from checker.discovery.oauth.login import sign_in  # `checker --help` must not load the SDK.

    config = load(config_path)
    require_known("login", [name], config.servers)
    server = config.servers[name]
    settings = replace(
        server.login,
        scopes=scopes or server.login.scopes,
        client_id=client_id or server.login.client_id,
        redirect_uri=redirect_uri or server.login.redirect_uri,
    )
    sign_in(server.model_copy(update={"login": settings}), output.show)
    grant = ""
    if server.discover == "never" or (server.discover == "always" and not server.oauth):
        grant = " --grant"
        output.show(
            f"\nCI cannot sign in. So that it uses the recorded catalogue, set this in "
            f"{files.place_of(config.path)}:\n  servers:\n    {name}:\n      discover: if-possible"
        )
    output.show(f'\nTo put the catalogue on record, run: checker record{grant} --why "..."')
