"""Whether records arrive, on time and in good shape, and whether the workers keep up."""

from deploy.generate.panels import listing, number, over_time, selected, variable

_JOB = selected("job")
_CHOSEN = selected("job", "window", "model")

VARIABLES = [
    variable("window", f"stream_eval_n{_JOB}"),
    variable("model", f"stream_eval_n{_JOB}", many=True),
]


def _total(family: str) -> str:
    return f"sum(stream_eval_{family}{_JOB})"


def _records(by: str, **labels: str) -> str:
    records = f"stream_eval_records_total{selected('job', **labels)}"
    return f"sum by ({by}) (rate({records}[$__rate_interval]))"


def _age(end: str, pick: str) -> str:
    return f"time() - {pick} by (step) (stream_eval_{end}_watermark_timestamp_seconds{_JOB})"


_REJECTED = _records("kind, reason", outcome="rejected")

PANELS = [
    number("Workers", "Workers that answer Prometheus.", "short", f"sum(up{_JOB})"),
    number(
        "Catching up",
        "Workers that are restoring state or reading a backlog; fleet values wait for them.",
        "short",
        _total("catching_up"),
    ),
    number("Series", "The series that the workers hold.", "short", _total("tracked_series")),
    number("Overdue", "Series whose actuals have stopped.", "short", _total("overdue_series")),
    number(
        "Past the budget",
        "Series that count in the roll-ups but have no families of their own.",
        "short",
        _total("series_left_out"),
    ),
    number("State", "Memory that the workers' engines hold.", "bytes", _total("state_bytes")),
    over_time(
        "Records",
        "Records received each second, by what became of them.",
        "recps",
        {"{{kind}}, {{outcome}}": _records("kind, outcome")},
    ),
    over_time(
        "Consumer lag",
        "Kafka messages that no worker has read yet, which is zero without Kafka.",
        "short",
        {
            "{{topic}}": f"sum by (topic) (stream_eval_consumer_lag{_JOB})"
            f" or max(stream_eval_partitions{_JOB}) == 0"
        },
    ),
    over_time(
        "Rejected records",
        "Records refused each second, each kept with its cause in the dead-letter topic or reply.",
        "recps",
        {"{{kind}} {{reason}}": f"{_REJECTED} > 0 or on () sum({_REJECTED})"},
    ),
    over_time(
        "Late records",
        "Records behind their series' watermark, which still correct the scores.",
        "recps",
        {"{{kind}}": _records("kind", reason="late")},
    ),
    over_time(
        "Predictions without an actual",
        "Pending ones may still get their actual in time; for missing ones it is past due.",
        "short",
        {
            "pending": f"sum(model:stream_eval_pending{_CHOSEN})",
            "missing": f"sum(model:stream_eval_missing{_CHOSEN})",
        },
    ),
    over_time(
        "Age of the watermarks",
        "How far the slowest and the fastest series' watermarks are behind the wall clock.",
        "s",
        {"oldest, {{step}}": _age("oldest", "min"), "newest, {{step}}": _age("newest", "max")},
    ),
    listing(
        "Slowest series",
        "The series within the budget whose watermarks are furthest behind the wall clock.",
        "s",
        {
            "behind by": "topk(15, time() - max by (series) "
            f"(stream_eval_series_watermark_timestamp_seconds{_JOB}))"
        },
    ),
    over_time(
        "State by worker",
        "Memory that each worker's engines hold, which is flat once the windows are full.",
        "bytes",
        {"{{instance}}": f"stream_eval_state_bytes{_JOB}"},
    ),
]
