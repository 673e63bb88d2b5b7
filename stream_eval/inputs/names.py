"""Read the columns that name things: series, models and labels."""

import json
from collections.abc import Mapping

import polars as pl

from stream_eval.inputs.cells import NESTED, Parsed, any_faults, is_text, per_distinct, wrong_type
from stream_eval.records import encode_labels


def read_names(column: pl.Series) -> Parsed:
    """Names as text. A whole number stored as a float, such as 7.0, is named `7`."""
    if column.dtype == pl.String and (nested := column == NESTED).any():
        return Parsed(column, pl.select(pl.when(nested).then(pl.lit("is not a name"))).to_series())
    if is_text(column):
        return Parsed(column)
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        return wrong_type(column, "names", pl.String)
    if column.dtype.is_float():
        return Parsed(column.fill_nan(None).cast(pl.String).str.strip_suffix(".0"))
    return Parsed(column.cast(pl.String))


def distinct_names(column: pl.Series) -> pl.Series:
    """Names mostly come in runs, and skipping those is several times quicker than hashing."""
    return column.rle().struct.field("value").unique().cast(pl.String)


def trim_names(column: pl.Series) -> pl.Series:
    """Make names that look the same be the same: no padding, and one form of each accent."""
    names = distinct_names(column)
    trimmed = names.str.normalize("NFC").str.strip_chars().str.strip_chars("\0")
    trimmed = trimmed.str.replace(r'^"(.*)"$', "$1").replace("", None)
    if not names.equals(trimmed):
        column = column.cast(pl.String).replace(names, trimmed)
    return column.cast(pl.Categorical)


def read_labels(objects: pl.Series | None, columns: Mapping[str, pl.Series]) -> Parsed:
    """Merge a column of JSON objects or structs with columns that each hold one label."""
    texts = [] if objects is None else [objects]
    if columns:
        texts.append(
            pl.DataFrame({n: read_names(c).values for n, c in columns.items()}).to_struct()
        )
    texts = [
        t.struct.json_encode() if t.dtype == pl.Struct else read_names(t).values for t in texts
    ]
    joined = pl.select(pl.concat_str(texts, separator=",", ignore_nulls=True)).to_series()
    labels = per_distinct(joined, _encode_all)
    return Parsed(labels["labels"], any_faults(labels["fault"]))


def _encode_all(texts: pl.Series) -> pl.DataFrame:
    schema = {"labels": pl.String, "fault": pl.String}
    return pl.DataFrame([_encode(text) for text in texts], schema, orient="row")


def _encode(objects: str) -> tuple[str | None, str | None]:
    try:
        parsed = json.loads(f"[{objects}]", parse_int=str, parse_float=str, parse_constant=str)
        labels = {k: v for one in parsed if one is not None for k, v in one.items()}
    except (ValueError, AttributeError, RecursionError):
        return None, 'is not an object such as {"site": "north"}'
    if any(isinstance(value, list | dict) for value in labels.values()):
        return None, "holds a list or an object where a label's text should be"
    texts = {k: str(v).lower() if isinstance(v, bool) else v for k, v in labels.items()}
    return encode_labels({k: v for k, v in texts.items() if v is not None}), None
