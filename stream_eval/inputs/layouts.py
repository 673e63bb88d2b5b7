"""The table layouts of the field, declared as data.

Column names here are in the form that `plain` gives. Each field lists its names, best first.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache


@dataclass(frozen=True)
class Layout:
    name: str
    marks: str  # the columns that identify it
    fields: Mapping[str, str]
    model: str | None = None  # the name of the one model that such a table holds
    levels: Mapping[str, float] = field(default_factory=dict)  # quantile columns of fixed name
    column_per_model: bool = False
    model_from_folder: bool = False
    note: str = ""


CONTRACT = Layout(
    "stream-eval",
    marks="",
    fields={
        "series": "series seriesid seriesname uniqueid itemid location",
        "model": "model modelid modelname",
        "issue_time": "issuetime issuedate issuedat publishtime cutoff origin forecastorigin "
        "origindate referencetime referencedate",
        "horizon": "",  # only when mapped: its unit may not be steps
        "target_time": "targettime targetdate targetenddate validtime",
        "time": "time timestamp datetime starttime ds date",
        "value": "value forecast prediction predicted ypred yhat",
        "actual": "actual actuals observed observation oraclevalue ytrue",
        "as_of": "asof",
        "price": "price",
        "labels": "labels",
    },
)

LAYOUTS = (
    Layout(
        "hubverse",
        marks="outputtype outputtypeid value",
        fields={
            "issue_time": "referencedate origindate forecastdate",
            "output_type": "outputtype",
            "level": "outputtypeid",
        },
        model_from_folder=True,
    ),
    Layout(
        "Prophet",
        marks="ds yhat",
        fields={"value": "yhat", "actual": "y actual"},
        model="prophet",
        levels={"yhatlower": 0.1, "yhatupper": 0.9},
        note="its bounds are taken as the default 80% interval; "
        "for another, use --map quantiles.LEVEL=yhat_lower and the same for yhat_upper",
    ),
    Layout("Nixtla", marks="uniqueid ds", fields={"actual": "y actual"}, column_per_model=True),
    Layout("Prophet", marks="ds y", fields={"actual": "y"}, column_per_model=True),
    Layout(
        "AutoGluon",
        marks="itemid timestamp",
        fields={"value": "mean value", "actual": "target actual"},
        model="autogluon",
    ),
    CONTRACT,
)

KNOWN_NAMES = frozenset(
    name for layout in LAYOUTS for names in layout.fields.values() for name in names.split()
)

HORIZON = re.compile(r"h|step|(horizon|lead)(time|steps?|minutes?|h|hours?|days?)?")
# Numbers that describe a row, and so are neither a model nor a series.
BOOKKEEPING = re.compile(rf"|unnamed\d+|index|level0|row|fold|window|{HORIZON.pattern}")

# `0.1` (AutoGluon), `q0.1`, `quantile:0.1`, `quantiles.0.1` from a nested field, or `p10`.
_OWN_LEVEL = re.compile(r"(?:q|quantiles?)?[-_.: ]?(0\.\d+|\de-\d+)|[pq]_?(\d\d)", re.IGNORECASE)
# Nixtla's `NHITS-lo-80`, `NHITS-median` and `NHITS-ql0.1`.
_MODEL_LEVEL = re.compile(
    r"(.+)[-_ ](?:(lo|hi)[-_ ](\d\d?(?:\.\d+)?)|(?<=-)median|ql?(0\.\d+)|q[-_ ](\d\d?))",
    re.IGNORECASE,
)


@lru_cache(maxsize=1 << 16)
def plain(column: str) -> str:
    """A header without its letter case, spaces and punctuation.

    >>> plain(" Issue Time ") == plain("issue_time") == plain("issueTime")
    True
    """
    return re.sub(r"[\W_]", "", column.casefold())


def own_level(column: str) -> float | None:
    """The quantile level that a column's name gives."""
    match = _OWN_LEVEL.fullmatch(column.strip())
    level = (float(match[1]) if match[1] else int(match[2]) / 100) if match else 0
    return level if 0 < level < 1 else None


def model_level(column: str) -> tuple[str, float | None]:
    """The model that a column of a wide table belongs to, and its level if it is a quantile.

    >>> model_level("NHITS-lo-50"), model_level("NHITS")
    (('NHITS', 0.25), ('NHITS', None))
    """
    match = _MODEL_LEVEL.fullmatch(column.strip())
    if not match:
        return column.strip(), None
    model, side, width, level, percent = match.groups()
    if side:
        return model, 0.5 + float(width) / (200 if side.lower() == "hi" else -200)
    return model, float(level) if level else float(percent or 50) / 100
