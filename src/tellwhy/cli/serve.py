"""`tellwhy serve`"""

import click

from tellwhy.site.home import Home

_PORT = click.IntRange(0, 65535)
_EXAMPLES = """\b
Examples:
  TELLWHY_TOKEN=secret tellwhy serve &
  curl -H 'Authorization: Bearer secret' --data-binary @invoice.eml localhost:8894/v1/scan"""


@click.command("serve", epilog=_EXAMPLES)
@click.option("--port", type=_PORT, metavar="N", help="For the page and the API.  [default: 8894]")
@click.option("--milter-port", type=_PORT, metavar="N", help="For Postfix.  [default: 8895]")
def command(port: int | None, milter_port: int | None) -> None:
    """Run the review page, the HTTP API, the milter and the mailbox watcher.

    They listen on loopback only. The token is TELLWHY_TOKEN, or else is made on the first start
    and kept in the site's folder.
    """
    from tellwhy.serve.running import run

    run(Home(), port, milter_port)
