"""Recording rules that add up the workers' parts and finish them with the metrics' formulas.

Each rule reads the parts itself, in one query, so both sides of a ratio are from the same scrapes.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import yaml

from deploy.generate.promql import Term, binary
from stream_eval.metrics import METRICS, Metric
from stream_eval.outputs.prometheus.names import PREFIX, ROLLUP_LABELS, part_name

_HEADER = "# Written by `python -m deploy.generate`. Edit deploy/generate/rules.py instead.\n"

# `fleet:` pools the workers; `model:` pools the horizons too.
_LEVELS = {
    "fleet": ROLLUP_LABELS,
    "model": tuple(label for label in ROLLUP_LABELS if label != "horizon"),
}

_COMPLETE = Term("fleet:stream_eval_complete")

# With Kafka every partition needs exactly one owner; without it every worker must answer.
_EACH_SERIES_COUNTED_ONCE = """\
group by (job) (
    count by (job) (count by (job, partition) (stream_eval_partition_owned) == 1)
      == max by (job) (stream_eval_partitions)
  or
    max by (job) (stream_eval_partitions) == 0 unless on (job) up == 0
)
unless on (job) stream_eval_catching_up == 1"""


def recording_rules() -> str:
    rules = [{"record": str(_COMPLETE), "expr": _EACH_SERIES_COUNTED_ONCE}]
    rules += [
        {"record": record, "expr": str(binary(term, "and on (job)", _COMPLETE))}
        for record, term in _fleet_values()
    ]
    # One group, because its rules run in order and each needs the first.
    document = {"groups": [{"name": "stream-eval-fleet", "rules": rules}]}
    return _HEADER + yaml.dump(document, Dumper=_BlockDumper, sort_keys=False, width=100)


def _fleet_values() -> Iterator[tuple[str, Term]]:
    for level, labels in _LEVELS.items():
        for metric in METRICS:
            yield f"{level}:{PREFIX}{metric.name}", _finished(metric, labels)

        with_interval = [*labels, "interval"]
        coverage = _total("covered", with_interval) / _total("intervals", with_interval)
        yield f"{level}:{PREFIX}coverage", coverage

        within = _total("within", [*labels, "tolerance"])
        pairs = binary(_total("ranged_n", labels), "!=", 0)
        curve = binary(within, "/ ignoring (tolerance) group_left ()", pairs)
        yield f"{level}:{PREFIX}overlay_curve", curve

    by_model = _LEVELS["model"]
    yield f"model:{PREFIX}lur", _total("lur_used", by_model) / _total("lur_available", by_model)
    yield f"fleet:{PREFIX}scp", _total("scp", ["step"]) / _total("scp_n", ["step"])


def _finished(metric: Metric, labels: Sequence[str]) -> Term:
    value: Term = metric.formula(partial(_total, labels=labels))
    if metric.requires:
        other, minimum = metric.requires
        value = binary(value, "and", binary(_finished(other, labels), ">=", minimum))
    return value


def _total(part: str, labels: Sequence[str]) -> Term:
    return Term(f"sum by (job, {', '.join(labels)}) ({PREFIX}{part_name(part)})")


class _BlockDumper(yaml.SafeDumper):
    """Writes text of several lines as it reads."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
