"""The answers to GET. Each copies what it needs under the worker's lock and renders outside it."""

from collections.abc import Callable

from starlette.datastructures import QueryParams
from starlette.responses import HTMLResponse, Response

from stream_eval.errors import InputError
from stream_eval.outputs import prometheus, report
from stream_eval.outputs.terminal import json_rows
from stream_eval.service.worker import Worker

_JSON = "application/json"
_FLAGS = {"": True, "true": True, "1": True, "false": False, "0": False}


def scores(worker: Worker, query: QueryParams) -> Response:
    _allow_only(query, "by", "series", "window", "metrics", "common")
    common = _FLAGS.get(query.get("common", "false").lower())
    if common is None:
        raise InputError("common must be true or false")
    with worker.reading() as tables:
        rows = tables.scores(
            _names(query, "by") if "by" in query else ("model", "horizon"),
            window=query.get("window") or None,
            series=_series(query),
            metrics=_names(query, "metrics") or None,
            common=common,
        )
    return Response(json_rows(rows), media_type=_JSON)


def predictability(worker: Worker, query: QueryParams) -> Response:
    _allow_only(query, "series", "window")
    with worker.reading() as tables:
        rows = tables.predictability(window=query.get("window") or None, series=_series(query))
    return Response(json_rows(rows), media_type=_JSON)


def alarms(worker: Worker, query: QueryParams) -> Response:
    _allow_only(query, "series")
    with worker.reading() as tables:
        rows = tables.alarms(series=_series(query))
    return Response(json_rows(rows), media_type=_JSON)


def metrics(worker: Worker, _: QueryParams) -> Response:
    text = prometheus.exposition(worker.reading, worker.health, worker.settings, worker.now())
    return Response(text, media_type=prometheus.CONTENT_TYPE)


def page(worker: Worker, query: QueryParams) -> Response:
    with worker.reading() as tables:
        content = report.gather(
            tables,
            title="Live forecast scores",
            records=dict(worker.health.records),
            notes=worker.notes,
            live=True,
            series=query.get("series") or None,
            window=query.get("window") or None,
        )
    html = report.render(content, library="refresh" not in query)
    return HTMLResponse(html, headers={"Content-Security-Policy": report.CONTENT_SECURITY_POLICY})


Read = Callable[[Worker, QueryParams], Response]
READS: dict[str, Read] = {
    "/": page,
    "/metrics": metrics,
    "/v1/scores": scores,
    "/v1/predictability": predictability,
    "/v1/alarms": alarms,
}


def _allow_only(query: QueryParams, *known: str) -> None:
    """A misspelt filter must not pass for an answer."""
    for name in query:
        if name not in known:
            raise InputError(f"unknown parameter {name!r}; use {', '.join(known)}")


def _names(query: QueryParams, parameter: str) -> list[str]:
    names = ",".join(query.getlist(parameter)).split(",")
    return [name.strip() for name in names if name.strip()]


def _series(query: QueryParams) -> list[str] | None:
    """Repeated, not separated by commas, which a name may hold."""
    return list(filter(None, query.getlist("series"))) or None
