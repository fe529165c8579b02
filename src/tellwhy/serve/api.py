"""The routes that scripts call. All but `/health` want the token."""

import io
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Annotated, Any, NamedTuple

import msgspec
from fastapi import APIRouter, HTTPException, Query, Request, Security
from fastapi.concurrency import run_in_threadpool
from fastapi.requests import HTTPConnection
from fastapi.responses import JSONResponse, Response, StreamingResponse
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError
from tellwhy.core.result import Result
from tellwhy.read import formats
from tellwhy.read.inputs import in_memory
from tellwhy.read.lines import LineKind, read_lines
from tellwhy.report.records import json_lines
from tellwhy.serve.batching import Batcher
from tellwhy.serve.guards import has_token
from tellwhy.serve.service import Service
from tellwhy.site.store import decisions
from tellwhy.site.store.entry import API, Entry, Label, sender_of


class _Options(msgspec.Struct, frozen=True):
    """The query of a scan. FastAPI's own reading of it would cost a twentieth of the whole call."""

    name: Annotated[
        str, msgspec.Meta(max_length=1000, description="The file's name, which is judged too.")
    ] = "-"
    kind: Annotated[
        LineKind | None,
        msgspec.Meta(description="Read each line as one link, or as one text message."),
    ] = None
    explain: Annotated[bool, msgspec.Meta(description="Give reasons for benign items too.")] = False


(_RESULT,), SCHEMAS = msgspec.json.schema_components(
    [Result], ref_template="#/components/schemas/{name}"
)
_FILE_BODY: dict[str, Any] = {"requestBody": {"content": {"application/octet-stream": {}}}}
_QUERY = msgspec.json.schema_components([_Options])[1]["_Options"]["properties"]
_SCAN_INPUT = _FILE_BODY | {
    "parameters": [{"name": name, "in": "query", "schema": value} for name, value in _QUERY.items()]
}
_REFUSAL = {"type": "object", "required": ["detail"], "properties": {"detail": {"type": "string"}}}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"description": meaning, "content": {"application/json": {"schema": _REFUSAL}}}
    for status, meaning in (("4XX", "Refused; `detail` says why."), (503, "Try again later."))
}


class _Upload(NamedTuple):
    data: bytes
    options: _Options = _Options()

    def artifacts(self) -> Iterable[Artifact]:
        name, kind = self.options.name, self.options.kind
        source = in_memory(name, name, self.data)
        return read_lines(source, kind) if kind else formats.read(source)

    def only_artifact(self) -> Artifact:
        # An empty body is what a script sends when it has failed to read its file.
        artifacts = list(islice(self.artifacts(), 2)) if self.data else []
        if len(artifacts) != 1:
            held = "several items; send it to /v1/batch" if artifacts else "nothing to scan"
            raise TellwhyError(f"This body holds {held}.")
        return artifacts[0]


class _Bearer(HTTPBearer):
    """Checks the token, and has the OpenAPI description say that it is wanted."""

    def __init__(self, service: Service) -> None:
        super().__init__(scheme_name="token")
        self._service = service

    async def __call__(self, request: HTTPConnection) -> None:
        if not has_token(request.headers, self._service.token):
            self._service.metrics.refused.labels(401).inc()
            detail = "Send the server's token as `Authorization: Bearer TOKEN`."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def api_router(service: Service) -> APIRouter:
    router = APIRouter(responses=_REFUSALS)
    with_token = [Security(_Bearer(service))]
    post = partial(router.post, dependencies=with_token)
    post_scan = partial(post, response_class=Response, openapi_extra=_SCAN_INPUT)
    scans = {explain: Batcher(partial(_scan_each, service, explain)) for explain in (False, True)}

    @post_scan("/v1/scan", responses=_answers("application/json"))
    async def scan(request: Request) -> Response:
        """Judge one file, whose bytes are the body. Nothing is stored or learned."""
        upload = await _upload(request)
        with service.metrics.seconds.labels(API).time():
            answer = await scans[upload.options.explain].submit(upload)
        if isinstance(answer, str):
            raise TellwhyError(answer)
        return Response(json_lines([answer]), media_type="application/json")

    @post_scan("/v1/batch", responses=_answers("application/jsonl"))
    async def batch(request: Request) -> Response:
        """Judge everything in a mailbox or a list. The answer has a line for each, in order."""
        lines = _scan_all(service, await _upload(request))
        # What fails at once can still be told by the status.
        first = await run_in_threadpool(next, lines, b"")
        return StreamingResponse(chain([first], lines), media_type="application/jsonl")

    @post("/v1/feedback", openapi_extra=_FILE_BODY)
    async def feedback(
        request: Request,
        label: Label,
        id: Annotated[str | None, Query(description="A kept message's X-Tellwhy-Id.")] = None,
    ) -> dict[str, str]:
        """Say what a message is, for the next retraining. Give its id, or send it as the body."""
        body = await _body(request)
        if bool(body) == bool(id):
            raise TellwhyError("Give either an id, or the message as the body.")
        id = id or await run_in_threadpool(_keep, service, _Upload(body))
        await run_in_threadpool(decisions.decide, service.store, id, label, API)
        return {"id": id, "label": label}

    @router.get("/health", responses={503: {"description": "Some part is failing."}})
    async def health() -> JSONResponse:
        """Whether all is well. The server's log has the cause of any failure."""
        if failing := sorted(service.troubles):
            return JSONResponse({"status": "degraded", "failing": failing}, 503)
        return JSONResponse({"status": "ok"})

    @router.get("/metrics", dependencies=with_token, response_class=Response)
    def metrics() -> Response:
        """Counts and timings, for Prometheus."""
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return router


def _answers(media_type: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {"schema": _RESULT}}}}


async def _upload(request: Request) -> _Upload:
    try:
        options = msgspec.convert(dict(request.query_params), _Options, strict=False)
    except msgspec.ValidationError as error:
        fault, _, name = str(error).partition(" - at `$.")
        raise TellwhyError(f"{name.rstrip('`')}: {fault}.") from None
    return _Upload(await _body(request), options)


async def _body(request: Request) -> bytes:
    # A form would be judged as the text that it is, and the file inside it could be missed.
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        detail = "Send the file itself as the body, as `curl --data-binary @FILE` does."
        raise HTTPException(415, detail)
    # `request.body` would hold the pieces and the whole at once.
    body = io.BytesIO()
    async for piece in request.stream():
        body.write(piece)
    return body.getvalue()


def _scan_each(service: Service, explain: bool, uploads: Sequence[_Upload]) -> list[Result | str]:
    """For each upload, its result or why it has none."""
    refused: dict[int, str] = {}

    def artifacts() -> Iterator[Artifact]:
        for position, upload in enumerate(uploads):
            try:
                yield upload.only_artifact()
            except TellwhyError as error:
                refused[position] = str(error)

    results = chain.from_iterable(list(_results(service, artifacts(), explain)))
    return [refused.get(position) or next(results) for position in range(len(uploads))]


def _scan_all(service: Service, upload: _Upload) -> Iterator[bytes]:
    yield from map(json_lines, _results(service, upload.artifacts(), upload.options.explain))


def _results(
    service: Service, artifacts: Iterable[Artifact], explain: bool
) -> Iterator[list[Result]]:
    scanner = service.loaded.explaining if explain else service.scanner
    for results in scanner.scan_batches(artifacts):
        service.metrics.count(API, results)
        yield results


def _keep(service: Service, upload: _Upload) -> str:
    artifact = upload.only_artifact()
    if artifact.kind != "mail" or artifact.content is None:
        raise TellwhyError("The body is not a message.")
    [[result]] = _results(service, [artifact], explain=True)
    entry = Entry(result, upload.data, API, sender_of(artifact), reported=True)
    service.record([entry])
    return entry.id
