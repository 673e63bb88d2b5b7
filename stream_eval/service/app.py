"""The HTTP interface as an ASGI app. All real work runs in threads, off the event loop."""

from collections import Counter
from functools import partial
from typing import get_args

import numpy as np
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from stream_eval.arrays import Array
from stream_eval.errors import InputError, UnavailableError
from stream_eval.messages import Rejection
from stream_eval.records import Kind, Outcome
from stream_eval.service.access import Access
from stream_eval.service.bodies import split_body
from stream_eval.service.grouping import GroupedIngest, Ingest
from stream_eval.service.reads import READS, Read
from stream_eval.service.worker import Worker

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_STATUS = {InputError: 400, ClientDisconnect: 400, UnavailableError: 503}


def create_app(worker: Worker, ingest: Ingest | None = None) -> Starlette:
    """Without `ingest`, records come from Kafka and a POST is refused."""
    access = Access(worker.settings)
    ingest = ingest and GroupedIngest(ingest)

    async def get(read: Read, request: Request) -> Response:
        access.check_read(request)
        response = await run_in_threadpool(read, worker, request.query_params)
        response.headers.update(_HEADERS)
        return response

    async def post(kind: Kind, request: Request) -> Response:
        if not ingest:
            raise HTTPException(405, f"this service reads Kafka: send {kind} to their topic")
        access.check_write(request)
        body = await _read_body(request, worker.settings.limits.request_bytes)
        return await run_in_threadpool(lambda: _receipt(*ingest(kind, split_body(body))))

    # The checks wait for no lock and no thread, so they answer however busy the worker is.
    async def healthz(_: Request) -> Response:
        return PlainTextResponse("ok\n")

    async def readyz(_: Request) -> Response:
        if not worker.is_ready():
            return PlainTextResponse("catching up\n", 503)
        return PlainTextResponse("ready\n")

    return Starlette(
        routes=[
            Route("/healthz", healthz),
            Route("/readyz", readyz),
            *(Route(path, partial(get, read)) for path, read in READS.items()),
            *(Route(f"/v1/{k}", partial(post, k), methods=["POST"]) for k in get_args(Kind)),
        ],
        middleware=[Middleware(GZipMiddleware, compresslevel=1)],
        exception_handlers=dict.fromkeys([HTTPException, *_STATUS], _error),
    )


async def _read_body(request: Request, limit: int) -> bytes:
    """Refuse a body as soon as it is known to be too large."""
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise HTTPException(415, "the body must not be compressed")
    too_large = HTTPException(413, f"past the limit of {limit:,} bytes (limits.request_bytes)")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    chunks, size = [], 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > limit:
            raise too_large
        chunks.append(chunk)
    return b"".join(chunks)


def _receipt(outcomes: Array, rejections: list[Rejection]) -> Response:
    counts = Counter({"accepted": 0, "duplicate": 0, "rejected": 0})
    for code, count in enumerate(np.bincount(outcomes).tolist()):
        counts[Outcome(code).verdict] += count
    listed = [
        {"index": index, "reason": outcome.reason, "detail": detail}
        for index, outcome, detail in rejections
    ]
    return JSONResponse({**counts, "rejections": listed}, headers=_HEADERS)


async def _error(_: Request, error: Exception) -> Response:
    if not isinstance(error, HTTPException):
        status = next(code for kind, code in _STATUS.items() if isinstance(error, kind))
        error = HTTPException(status, str(error))
    headers = {**_HEADERS, **(error.headers or {})}
    return JSONResponse({"error": error.detail}, error.status_code, headers)
