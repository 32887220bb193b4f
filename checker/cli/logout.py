"""`checker logout`: forget the login for a server."""

from pathlib import Path

import click

from checker.cli.common import output
from checker.cli.common.options import config_option
from checker.config.load import load
from checker.discovery.login import url_of
from checker.protocol.oauth import store
from checker.survey.selection import require_known


@click.command("logout")
@click.argument("name", metavar="SERVER")
@config_option
def command(name: str, config_path: Path | None) -> None:
    """Delete a server's stored OAuth tokens, and have them revoked.

    For a server that has moved or left the config, give its old address as SERVER.
    """
    from checker.protocol.oauth import login  # `checker --help` must not load the SDK.

    url = name
    if not name.startswith(("http://", "https://")):
        servers = load(config_path).servers
        require_known("logout", [name], servers)
        url = url_of(servers[name])
    if store.stamp(store.folder_for(url)) is None:
        output.show(f"Nobody is signed in to {name} here.")
    elif login.sign_out(url):
        output.show(f"Signed out of {name}. The tokens are deleted and revoked.")
    else:
        output.show(
            f"Signed out of {name}. The tokens are deleted, but its authorization server did not "
            "confirm that it revoked them. You can do that in your account there."
        )
