"""The columns in which every interface hands records to the engine, and what becomes of them.

Times are microseconds since 1970 in UTC. Plain step numbers are stored as they are.
Besides the columns of `PREDICTIONS` and `ACTUALS`, any of these may be there, with nulls or not:

    labels                 text from `encode_labels`
    arrival                a time; records with the same one count as received together
    offset                 of a prediction: steps after `target_time`, for trajectories
    `quantile_column(q)`   of a prediction: its quantile at a level
    as_of, price           of an actual
"""

import json
from collections.abc import Mapping
from enum import IntEnum
from typing import Literal, TypeAlias

import polars as pl

Kind: TypeAlias = Literal["predictions", "actuals"]

DEFAULT_SERIES = "series"
DEFAULT_MODEL = "model"

# `series`, `model` and `labels` may also be Categorical or Enum. Other columns are ignored.
PREDICTIONS = pl.Schema(
    {
        "series": pl.String,
        "model": pl.String,
        "issue_time": pl.Int64,  # null if unknown, which leaves the horizon empty
        "target_time": pl.Int64,
        "value": pl.Float64,  # null if the median stands in for it
    }
)
ACTUALS = pl.Schema({"series": pl.String, "time": pl.Int64, "value": pl.Float64})

QUANTILE_PREFIX = "quantile:"


def quantile_column(level: float) -> str:
    """The column for one level, rounded so that 1 − 0.9 and 0.1 are the same.

    >>> quantile_column(1 - 0.9)
    'quantile:0.1'
    """
    return f"{QUANTILE_PREFIX}{round(level, 9)}"


def encode_labels(labels: Mapping[str, str] | None) -> str | None:
    """One text for each set of labels, whatever their order."""
    if not labels:
        return None
    return json.dumps(labels, sort_keys=True, ensure_ascii=False, separators=(",", ":"))


class Outcome(IntEnum):
    """What became of a record. A message of many values has the greatest of their outcomes."""

    DUPLICATE = 0
    SUPERSEDED = 1
    ON_TIME = 2
    LATE = 3
    EXPIRED = 4
    CONFLICT = 5
    FUTURE = 6
    LIMIT_SERIES = 7
    LIMIT_MODELS = 8
    LIMIT_HORIZON = 9
    LIMIT_PENDING = 10
    LIMIT_LABELS = 11
    LIMIT_QUANTILES = 12
    LIMIT_SIZE = 13
    NON_FINITE = 14
    MALFORMED = 15

    @property
    def verdict(self) -> Literal["accepted", "duplicate", "rejected"]:
        if self is Outcome.DUPLICATE:
            return "duplicate"
        return "rejected" if self >= FIRST_REJECTION else "accepted"

    @property
    def reason(self) -> str:
        """The name that users see, in replies, dead letters and Prometheus."""
        return self.name.lower()


FIRST_REJECTION = Outcome.EXPIRED
