"""The JSON API and the page, on the loopback address."""

import json
import os
import secrets
import socket
from collections.abc import Awaitable, Callable
from threading import Thread
from typing import Annotated, Any, Literal

import uvicorn
from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel, Field

from spembed.analysis.concordance import UseOptions
from spembed.errors import SpembedError, StaleError, UnknownWordError
from spembed.explorer.content import Item
from spembed.explorer.report import page
from spembed.explorer.session import SenseChoice, Session
from spembed.explorer.slow import Pending
from spembed.runner import single_threaded_blas
from spembed.version import __version__

HOST, MAX_WORD, MAX_BODY = "127.0.0.1", 200, 4096
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Content-Security-Policy": "frame-ancestors 'none'",
}
Word = Annotated[str, Query(min_length=1, max_length=MAX_WORD)]
Text = Annotated[str, Query(max_length=MAX_WORD)]
Top = Annotated[int, Query(ge=0, le=1000)]
Recipe = Literal["default", "mixture"]
Choice = Annotated[SenseChoice, Depends()]
Wait = Annotated[
    bool, Query(description="If false, a slow answer is a 202 with `pending`. Ask again.")
]


class Decision(BaseModel):
    word: str = Field(min_length=1, max_length=MAX_WORD)
    entry: str = Field(min_length=1, max_length=MAX_WORD)
    decision: Literal["accept", "reject", "one way", "back", ""]
    before: str | None = Field(None, description="The decision that must stand so far.")
    kind: Literal["abbreviation", "spelling", "synonym", "derivation", "related", "term"] = (
        "synonym"
    )


class SenseEdit(BaseModel):
    word: str = Field(min_length=1, max_length=MAX_WORD)
    recipe: Recipe = "mixture"
    version: str
    senses: list[int] = Field(min_length=1)
    name: str = ""
    words: list[str] = []


class _Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        """Return the JSON's bytes.

        Half an emoji, or a file's name that is not Unicode, shows as a question mark.
        """
        return json.dumps(content, ensure_ascii=False, allow_nan=False).encode("utf-8", "replace")


def _refusal(status: int, message: str, **more: object) -> JSONResponse:
    return _Json({"error": message, **more}, status)


def _has_token(request: Request, token: str) -> bool:
    """Return whether a request holds the token.

    No cookie holds it, since a browser would send that to every port of this computer.
    """
    given = request.query_params.get("token") or request.headers.get("authorization", "")
    return secrets.compare_digest(
        given.rpartition(" ")[2].encode("utf-8", "replace"), token.encode()
    )


def _objection(request: Request, port: int, token: str) -> JSONResponse | None:
    """Return the refusal of a request, or None.

    Another site may send a browser here, under its own name or from its own page.
    """
    hosts, headers = (
        [f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")],
        request.headers,
    )
    if headers.get("host", "").lower() not in hosts:
        return _refusal(403, f"The Host is not this server. Open http://{hosts[0]}/.")
    origin_is_ours = headers.get("origin", f"http://{hosts[0]}") in [f"http://{h}" for h in hosts]
    is_foreign = (
        headers.get("sec-fetch-site") in ("cross-site", "same-site") and request.url.path != "/"
    )
    if is_foreign or not origin_is_ours:
        return _refusal(403, "The request comes from another site's page.")
    if not _has_token(request, token):
        return _refusal(
            403,
            "The token is missing or wrong. Open the whole address that `spembed serve` printed. "
            "A script adds its ?token=… to each request, or the header `Authorization: token …`.",
        )
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY:
        return _refusal(413, f"Send at most {MAX_BODY} bytes, with a Content-Length.")
    if request.method == "POST" and not headers.get("content-type", "").startswith(
        "application/json"
    ):
        return _refusal(415, "Send JSON, as application/json.")
    return None


def _add_guards(app: FastAPI, port: int, token: str) -> None:
    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = _objection(request, port, token) or await answer(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        return _refusal(422, "; ".join(f"{e['loc'][-1]}: {e['msg']}" for e in error.errors()))

    @app.exception_handler(SpembedError)
    def refused(request: Request, error: SpembedError) -> Response:
        if isinstance(error, UnknownWordError):
            return _refusal(404, str(error), suggestions=error.suggestions)
        return _refusal(409 if isinstance(error, StaleError) else 400, str(error))

    @app.exception_handler(Pending)
    def pending(request: Request, doing: Pending) -> Response:
        return JSONResponse({"pending": str(doing)}, 202)

    @app.exception_handler(OSError)
    def failed(request: Request, error: OSError) -> Response:
        return _refusal(409, f"The file cannot be used ({error.strerror}). Close it elsewhere.")


def make_app(session: Session, port: int, token: str) -> FastAPI:
    """Return the application, which answers only requests that hold the token."""
    app = FastAPI(
        title="spembed",
        version=__version__,
        default_response_class=_Json,
        docs_url=None,
        redoc_url=None,
        openapi_url="/api/openapi.json",
    )
    _add_guards(app, port, token)
    html = page(None)

    @app.get("/", response_class=HTMLResponse, include_in_schema=False)
    def front() -> str:
        return html

    _add_words(app, session)
    _add_text(app, session)
    _add_senses(app, session)
    _add_review(app, session)
    return app


def _add_words(app: FastAPI, session: Session) -> None:
    @app.get("/api/model")
    def model(brief: bool = False, wait: Wait = True) -> Item:
        """Return the text, the settings and the patterns; and unless `brief`, the scores and a
        map.
        """
        view = session.view
        findings = {} if brief else view.findings(patient=wait)
        return view.summary | findings | {"review": session.files.review.name}

    @app.get("/api/word")
    def entry(word: Word, choice: Choice, infer: bool = False, sure: bool = False) -> Item:
        """Return similar words and opposites with sentences.

        `sure` infers a vector if it is sure.
        """
        return session.view.entry(word, choice, infer=infer, if_sure=sure)

    @app.get("/api/occurs")
    def occurs(word: Word) -> Item:
        """Return whether there is anything to show of a word without a vector."""
        return {"occurs": session.view.occurs(word)}

    @app.get("/api/variants")
    def variants(word: Word, wait: Wait = True) -> Item:
        """Return abbreviations and spellings."""
        return {"variants": session.view.variants(word, patient=wait)}

    @app.get("/api/explain")
    def explain(first: Word, second: Word, infer: bool = False, marked: bool = False) -> Item:
        """Return what `spembed explain --json` gives.

        With `marked`, the examples come in pieces too.
        """
        return session.view.explanation(first, second, infer=infer, marked=marked)


def _add_text(app: FastAPI, session: Session) -> None:
    @app.get("/api/fields")
    def fields(wait: Wait = True) -> Item:
        """Return the documents' fields, with some values of each."""
        return session.view.fields(patient=wait)

    @app.get("/api/uses")
    def uses(
        word: Word,
        choice: Choice,
        other: Text = "",
        top: Top = 20,
        good: bool = False,
        where: Text = "",
        by: Text = "",
        sort: Text = "",
        page: int | None = None,
        relation: Text = "",
        marked: bool = False,
        wait: Wait = True,
    ) -> Item:
        """Return what `spembed uses --json` gives. With `marked`, the other word is marked."""
        asked = UseOptions(
            other or None,
            top,
            good,
            where or None,
            by or None,
            sort or None,
            page,
            relation or None,
        )
        found = (view := session.view).uses(word, asked, choice, patient=wait)
        return view.marked(found, other) if marked and other else found

    @app.get("/api/collocates")
    def collocates(word: Word, choice: Choice, top: Top = 40, wait: Wait = True) -> Item:
        """Return what `spembed collocates --json` gives."""
        return {"collocates": session.view.collocates(word, top, choice, patient=wait)}

    @app.get("/api/find")
    def find(text: Word, top: Top = 10, where: Text = "", wait: Wait = True) -> Item:
        """Return what `spembed find --json` gives."""
        return {"matches": session.view.find(text, top, where, patient=wait)}

    @app.get("/api/changes")
    def changes(
        first: Word, second: Word, top: Top = 20, control: Text = "", wait: Wait = True
    ) -> Item:
        """Return what `spembed changes --json` gives."""
        return {"words": session.view.changes(first, second, top, control, patient=wait)}


def _add_senses(app: FastAPI, session: Session) -> None:
    @app.get("/api/senses")
    def senses(word: Word, recipe: Recipe = "default", wait: Wait = True) -> Item:
        """Return a word's saved senses, or those of some uses. No language model is downloaded."""
        return session.view.senses(word, recipe, patient=wait)

    @app.post("/api/senses")
    def edit(given: SenseEdit) -> Item:
        """Split off a sense's uses with some `words`, or else give some senses one name."""
        (view := session.view).edit_senses(**given.model_dump())
        return view.senses(given.word, given.recipe, patient=True)

    @app.get("/api/entry")
    def entry(
        word: Word,
        format: Literal["markdown", "tei"] = "markdown",
        recipe: Recipe = "mixture",
        wait: Wait = True,
    ) -> Item:
        """Return the `text` of a word's dictionary entry, by its senses."""
        return {"text": session.view.dictionary_entry(word, recipe, format, patient=wait)}


def _add_review(app: FastAPI, session: Session) -> None:
    @app.get("/api/review")
    def decisions(
        word: Word, entry: Annotated[list[str] | None, Query(max_length=50)] = None
    ) -> Item:
        """Return the review file's decisions on a word's entries, and on each `entry` in any
        form.
        """
        return {"decisions": session.view.reviewer.decisions_on(word, entry or [])}

    @app.post("/api/review")
    def decide(given: Decision) -> Item:
        """Accept or reject an entry. An empty decision takes one back."""
        session.view.reviewer.decide(
            given.word, given.entry, given.decision, given.kind, given.before
        )
        return {"decision": given.decision}

    @app.get("/api/queue")
    def queue(
        kind: Text = "",
        fate: Text = "",
        holding: Text = "",
        skip: Annotated[int, Query(ge=0)] = 0,
        wait: Wait = True,
    ) -> Item:
        """Return the undecided entries that matter most, and how many are left."""
        return session.view.queue(kind, fate, holding, skip, patient=wait)

    @app.get("/api/left-out")
    def left_out() -> Item:
        """Return the accepted pairs that an engine's file cannot hold."""
        return {"pairs": session.view.reviewer.left_out()}

    @app.get("/api/download")
    def download(format: Word = "solr") -> Response:
        """Return the engine's file as the decisions leave it, or with `terms` the table for
        --terms.
        """
        view = session.view
        if format == "terms":
            name, content = view.reviewer.terms(view.terms(patient=True))
        else:
            name, content = view.reviewer.rules(view.thesaurus(patient=True)[0], format)
        saved_as = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(content, headers=saved_as, media_type="application/octet-stream")


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port), backlog=128)
    except OSError as error:
        raise SpembedError(
            f"Port {port} cannot be used ({os.strerror(error.errno or 0)}). "
            "Give another with --port, or --port 0 for any free one."
        ) from error


def run(session: Session, listener: socket.socket, token: str) -> None:
    """Serve a session until interrupted."""
    app = make_app(session, listener.getsockname()[1], token)
    Thread(target=session.view.reviewer.warm, daemon=True).start()
    config = uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1, lifespan="off")
    with single_threaded_blas():
        uvicorn.Server(config).run([listener])
