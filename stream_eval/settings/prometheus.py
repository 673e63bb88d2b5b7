"""Settings that say what is exported to Prometheus, and bound how much."""

import re
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BeforeValidator, NonNegativeInt, PositiveInt

from stream_eval.metrics import ERROR_QUANTILES, METRICS, PARTS
from stream_eval.settings.section import Section, as_list

# Labels that stand beside a record's own: those of the export, and those of Prometheus itself.
_LABELS = "series|model|horizon|step|window|tolerance|interval|job|instance|le|quantile"
# Names that mean something else in a table: slices, metrics and parts.
_COLUMNS = "|".join(
    [
        "hour|weekday|month|day|week|year_month|quarter|year|issue_time|target_time",
        "holiday|load|extremum|regime|(coverage|covered|intervals|within)_.*|share_[0-9]+",
        *(metric.name for metric in METRICS),
        *ERROR_QUANTILES,
        *PARTS,
    ]
)


def _label_name(name: str) -> str:
    if not re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_]*", name):
        raise ValueError(f"{name!r} is not a Prometheus label name such as site or data_quality")
    if re.fullmatch(f"{_LABELS}|{_COLUMNS}", name):
        raise ValueError(f"{name!r} already has another meaning; give the label a different name")
    return name


_Item = TypeVar("_Item")
_SortedSet = Annotated[
    tuple[_Item, ...],
    BeforeValidator(as_list),
    AfterValidator(lambda items: tuple(sorted(set(items)))),
]


class PrometheusSettings(Section):
    labels: _SortedSet[Annotated[str, AfterValidator(_label_name)]] = ()
    label_sets: PositiveInt = 20
    horizon_buckets: _SortedSet[PositiveInt] = ()
    series: NonNegativeInt = 50
    alarms: PositiveInt = 1000
