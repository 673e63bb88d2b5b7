"""Send tables of records to a service, over HTTP or through Kafka, in the order of their times."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias, get_args

import httpx
import numpy as np
import polars as pl

from stream_eval.arrays import batches
from stream_eval.errors import InputError, UnavailableError
from stream_eval.inputs.tables import Loaded, read_table
from stream_eval.messages import encode_messages
from stream_eval.records import Kind
from stream_eval.settings import Settings, load_settings

log = logging.getLogger(__name__)

Messages: TypeAlias = tuple[Kind, pl.DataFrame]  # `series` and `payload`
Progress: TypeAlias = Callable[[int, int], None]  # hears the rows sent, and of how many

_SLICE_ROWS = 20_000
_REQUEST_BYTES = 4 << 20
_TIMEOUT = httpx.Timeout(300, connect=10)
_KNOWN_AT = {"predictions": ("issue_time", "target_time"), "actuals": ("as_of", "time")}


@dataclass
class Delivery:
    """What became of the messages. Kafka tells only `sent`; its rejections are dead letters."""

    sent: int = 0
    duplicate: int = 0
    rejected: Counter[str] = field(default_factory=Counter)  # by reason
    examples: dict[str, str] = field(default_factory=dict)  # the first of each reason
    skipped: int = 0  # rows of the table that could not be read, and were not sent

    def complaints(self) -> list[str]:
        return [
            f"rejected: {count:,} {reason}, first {self.examples[reason]}"
            for reason, count in self.rejected.most_common()
        ]


class Publisher:
    """What a forecasting job calls with its table: any that `Evaluator` takes.

    Give either the `url` of a service or the `kafka` brokers. Other keywords are settings, such
    as `token`, `timezone` or `map`; `STREAM_EVAL_*` variables and the `config` file apply too.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        kafka: str | None = None,
        config: Path | str | None = None,
        **settings: Any,
    ) -> None:
        self._settings = load_settings(config, {**settings, "kafka": {"brokers": kafka}})
        self._url = url
        check_destination(url, kafka, self._settings)

    def send_predictions(self, table: Any) -> Delivery:
        """Returns when all has arrived. Sending a table again is safe."""
        return self._send(table, "predictions")

    def send_actuals(self, table: Any) -> Delivery:
        return self._send(table, "actuals")

    def _send(self, table: Any, kind: Kind) -> Delivery:
        loaded = read_table(table, kind, self._settings)
        if "wall" in loaded.clocks:
            raise InputError('the times have no UTC offset: add one, or set timezone (even "UTC")')
        delivery = deliver(loaded, self._url, self._settings)
        if delivery.skipped:
            first = loaded.skipped["detail"][0]
            log.warning("%d rows were not sent; the first: %s", delivery.skipped, first)
        for complaint in delivery.complaints():
            log.warning("%s", complaint)
        return delivery


def check_destination(url: str | None, kafka: str | None, settings: Settings) -> None:
    """A URL wins over brokers from the settings, but not over brokers given beside it."""
    if (url and kafka) or not (url or settings.kafka.brokers):
        raise InputError("name one destination: Kafka brokers (--kafka) or a service (--url)")
    if url and not url.lower().startswith(("http://", "https://")):
        raise InputError("the URL must start with http:// or https://")


def deliver(
    loaded: Loaded,
    url: str | None,
    settings: Settings,
    progress: Progress = lambda done, total: None,
) -> Delivery:
    """Send what was read to the URL, or else to the configured brokers."""
    _cut_at_gaps(loaded)
    delivery = Delivery(skipped=len(loaded.skipped))

    def messages() -> Iterator[Messages]:
        slices, done = list(in_time_order(loaded)), 0
        total = sum(len(rows) for _, rows in slices)
        for kind, rows in slices:
            encoded = encode_messages(kind, rows, step_numbers="step" in loaded.clocks)
            yield kind, encoded
            delivery.sent += len(encoded)
            done += len(rows)
            progress(done, total)

    if url:
        _post(url, settings, messages(), delivery)
    else:
        from stream_eval.service.kafka.sending import send

        send(settings, messages())
    return delivery


def _cut_at_gaps(loaded: Loaded) -> None:
    """A message cannot leave out a step, so what follows a missing value is skipped too."""
    rows = loaded.predictions
    if rows is None or "offset" not in rows:
        return
    message = [name for name in ("source", "row", "model") if name in rows]
    after_gap = pl.col("offset").fill_null(0) > pl.int_range(pl.len()).over(message)
    cut = rows.filter(after_gap).select(
        source=pl.col("source").cast(pl.String) if "source" in rows else pl.lit("table"),
        row="row",
        reason=pl.lit("unsupported"),
        detail=pl.lit("follows a gap in its trajectory; give such forecasts one row per target"),
    )
    loaded.predictions, loaded.skipped = rows.filter(~after_gap), pl.concat([loaded.skipped, cut])


def in_time_order(
    loaded: Loaded, slice_rows: int = _SLICE_ROWS
) -> Iterator[tuple[Kind, pl.DataFrame]]:
    """Slices of time, each one's predictions before its actuals, as they became known.

    Rows of one time stay together and in their order, so the same record stands as in a file.
    """
    tables = {kind: getattr(loaded, kind) for kind in get_args(Kind)}
    ordered = {kind: _sorted(rows, kind) for kind, rows in tables.items() if rows is not None}
    known = {kind: rows["_known"].to_numpy() for kind, rows in ordered.items()}
    if not known:
        return
    starts = np.unique(np.sort(np.concatenate(list(known.values())))[::slice_rows])
    cuts = {kind: [*np.searchsorted(times, starts), len(times)] for kind, times in known.items()}
    for part in range(len(starts)):
        for kind, rows in ordered.items():
            start, stop = cuts[kind][part : part + 2]
            if stop > start:
                yield kind, rows[start:stop].drop("_known")


def _sorted(rows: pl.DataFrame, kind: Kind) -> pl.DataFrame:
    known, about = _KNOWN_AT[kind]
    rows = rows.with_columns(_known=pl.coalesce(known, about) if known in rows else about)
    return rows.sort("_known", about, maintain_order=True)


def _post(url: str, settings: Settings, messages: Iterable[Messages], delivery: Delivery) -> None:
    token = settings.token
    headers = {"Authorization": f"Bearer {token.get_secret_value()}"} if token else {}
    size = min(_REQUEST_BYTES, settings.limits.request_bytes // 2)
    with httpx.Client(headers=headers, timeout=_TIMEOUT) as client:
        for kind, encoded in messages:
            sizes = encoded["payload"].str.len_bytes().cast(pl.Int64).to_numpy() + 1
            for part in batches(sizes, size):
                body = encoded["payload"][part].str.join("\n").item()
                reply = _request(client, f"{url.rstrip('/')}/v1/{kind}", body)
                _note(reply, encoded["payload"][part], delivery)


def _request(client: httpx.Client, url: str, body: str) -> dict[str, Any]:
    """Errors leave out the URL, which may hold a password."""
    try:
        response = client.post(url, content=body, headers={"Content-Type": "application/jsonl"})
    except httpx.InvalidURL as error:
        raise InputError(f"the URL is not valid: {error}") from None
    except httpx.HTTPError as error:
        raise UnavailableError(f"cannot reach the service: {str(error) or repr(error)}") from None
    try:
        reply = dict(response.json())
    except (ValueError, TypeError):
        reply = {}
    if "rejections" not in reply:
        cause = reply.get("error", "is this the address of `stream-eval serve`?")
        failure = InputError if response.is_client_error else UnavailableError
        raise failure(f"the service answered {response.status_code}: {cause}")
    return reply


def _note(reply: dict[str, Any], payloads: pl.Series, delivery: Delivery) -> None:
    delivery.duplicate += reply["duplicate"]
    for rejection in reply["rejections"]:
        reason = rejection["reason"]
        delivery.rejected[reason] += 1
        if reason not in delivery.examples:
            delivery.examples[reason] = (
                f"{payloads[rejection['index']]:.200} ({rejection['detail']})"
            )
