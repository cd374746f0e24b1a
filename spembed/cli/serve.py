"""The command `serve`."""

import re
import secrets
import shlex
from pathlib import Path

import click

from spembed.cli import flags
from spembed.cli.output import print_json, say
from spembed.declaring import check_number
from spembed.errors import import_extra
from spembed.model.catalogue import find_model
from spembed.options import RuntimeOptions


@flags.command()
@flags.option("--port", default=8765, help="The port to listen on. 0 takes any free one.")
@flags.option(
    "--review",
    type=flags.PATH,
    metavar="FILE",
    help="The file that your decisions on thesaurus entries go to.",
    default="review.tsv",
)
@flags.option(
    "--senses",
    type=flags.PATH,
    metavar="DIR",
    help="The folder for the senses that you name, merge or split.",
    default="senses",
)
@flags.query_log
@flags.option(
    "--token",
    envvar="SPEMBED_TOKEN",
    help="The secret that each request must hold.",
    usual="$SPEMBED_TOKEN, or a random one",
)
@flags.model_name
@flags.workdir
@flags.as_json
def serve(
    port: int,
    review: Path,
    senses: Path,
    words: Path | None,
    token: str | None,
    name: str | None,
    workdir: Path | None,
    as_json: bool,
) -> None:
    """Explore the whole model in a browser, on this computer only."""
    for module in ("fastapi", "uvicorn"):
        import_extra(module, "serve", "`spembed serve`")
    from spembed.explorer import server
    from spembed.explorer.session import Files, Session
    from spembed.thesaurus.query_log import read_query_log

    token = token or secrets.token_urlsafe(24)
    if not re.fullmatch(r"[\w.~-]+", token, re.ASCII):
        raise click.BadParameter("Give only letters, digits and dashes.", param_hint="--token")
    with server.listen(check_number("port", port, 0, 65535, whole=True)) as listener:
        workspace = RuntimeOptions(workdir).path
        files = Files(
            review.absolute(), senses.absolute(), read_query_log(words) if words else None
        )
        session = Session(lambda: find_model(workspace, name), files, workspace)
        url = f"http://{server.HOST}:{listener.getsockname()[1]}/?token={token}"
        if as_json:
            print_json({"url": url, "token": token, "review": str(review)})
        else:
            say(f"Open {url} in a browser. Ctrl-C stops the server.")
            where: list[object] = ["--review", review.absolute(), "-w", workspace.absolute()]
            where += ["--name", find_model(workspace, name).absolute()] if name else []
            where += ["--words", words.absolute()] if words else []
            command = f"spembed thesaurus FILE {shlex.join(map(str, where))}"
            say(f"Your decisions go to {review}, for `{command}`.")
        server.run(session, listener, token)
