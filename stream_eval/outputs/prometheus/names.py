"""The names of the families, shared by the exporter, the rules and the dashboards."""

from stream_eval.metrics import METRICS

PREFIX = "stream_eval_"
ROLLUP_LABELS = ("model", "horizon", "step", "window")

# A metric that is just one part, such as `n` or `cost`, serves as that part's family too.
_OWN_FAMILY = {metric.parts[0]: metric.name for metric in METRICS if len(metric.parts) == 1}


def part_name(part: str) -> str:
    """The name of a part's family, without the prefix.

    >>> part_name("abs_error"), part_name("n")
    ('part_abs_error', 'n')
    """
    return _OWN_FAMILY.get(part, f"part_{part}")
