"""Settings that say what is exported to Prometheus, and bound how much."""

import re
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BeforeValidator, NonNegativeInt, PositiveInt

from stream_eval.settings.section import Section, as_list

# Labels that stand beside a record's own: ours, then those that Prometheus adds or interprets.
_TAKEN = {"series", "model", "horizon", "step", "window", "tolerance", "interval"}
_TAKEN |= {"job", "instance", "le", "quantile"}


def _label_name(name: str) -> str:
    if not re.fullmatch(r"(?!__)[a-zA-Z_][a-zA-Z0-9_]*", name):
        raise ValueError(f"{name!r} is not a Prometheus label name such as site or data_quality")
    if name in _TAKEN:
        raise ValueError(f"{name!r} already has a meaning in Prometheus or in stream_eval")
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
