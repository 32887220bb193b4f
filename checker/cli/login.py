"""`checker login`: sign in to a server that uses OAuth."""

from pathlib import Path

import click

from checker.cli.common import output
from checker.cli.common.options import config_option
from checker.config.load import load
from checker.discovery.login import sign_in
from checker.protocol.oauth.store import ClientChoice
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
    help="Ask for this scope, as well as those of the stored login. Repeat it for several. "
    "Default: the agent's, else the server's. To get fewer, log out first.",
)
@click.option("--client-id", default="", metavar="ID", help="Use a client that is registered.")
@click.option(
    "--client-secret-variable",
    metavar="NAME",
    help="Take that client's secret from this environment variable.",
)
@click.option(
    "--client-metadata-url",
    default="",
    metavar="URL",
    help="Use the client ID metadata document at this HTTPS address.",
)
@click.option(
    "--redirect-uri", default="", metavar="URL", help="The client's address on this machine."
)
def command(
    name: str,
    config_path: Path | None,
    scopes: tuple[str, ...],
    client_id: str,
    client_secret_variable: str | None,
    client_metadata_url: str,
    redirect_uri: str,
) -> None:
    """Sign in to a server that uses OAuth, in your browser.

    The tokens are kept outside the repository, and the other commands use and refresh them.
    """
    if client_id and client_metadata_url:
        raise click.UsageError("Pass either --client-id or --client-metadata-url.")
    config = load(config_path)
    require_known("login", [name], config.servers)
    server = config.servers[name]
    client = ClientChoice(client_id, client_metadata_url, redirect_uri)
    sign_in(server, output.show, scopes, client, client_secret_variable)
    grant = ""
    if server.discover == "never" or (server.discover == "always" and not server.oauth):
        grant = " --grant"
        output.show(
            f"\nCI cannot sign in. So that it uses the recorded catalogue, set this in "
            f"{files.place_of(config.path)}:\n  servers:\n    {name}:\n      discover: if-possible"
        )
    output.show(f'\nIf its tools are not on record yet, run: checker record{grant} --why "..."')
