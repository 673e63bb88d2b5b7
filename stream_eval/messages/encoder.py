"""Write the engine's columns as messages, without a Python object per record."""

import polars as pl

from stream_eval.errors import InputError
from stream_eval.records import QUANTILE_PREFIX, Kind

_NAMES = {"predictions": ("series", "model"), "actuals": ("series",)}
_TIMES = {"predictions": ("issue_time", "target_time"), "actuals": ("time", "as_of")}


def encode_messages(kind: Kind, rows: pl.DataFrame, *, step_numbers: bool = False) -> pl.DataFrame:
    """The `series` and the JSON `payload` (both text) of each message.

    Rows whose `offset` counts up from 0 become one trajectory. With `step_numbers`, times are
    written as the plain numbers that they are.

    >>> rows = pl.DataFrame({"series": ["a"], "time": [0], "value": [1.5]})
    >>> encode_messages("actuals", rows)["payload"].item()
    '{"series":"a","time":"1970-01-01T00:00:00Z","value":1.5}'
    """
    levels = [name for name in rows.columns if name.startswith(QUANTILE_PREFIX)]
    numbers = [name for name in ("value", "price", *levels) if name in rows.columns]
    # As text, NaN stays NaN and is rejected. A JSON writer would make it null: "not observed".
    rows = rows.with_columns(pl.col(*_NAMES[kind], *numbers).cast(pl.String))
    if _has_offsets(rows):
        rows = _as_trajectories(rows, numbers)

    fields = [pl.struct(_NAMES[kind]).struct.json_encode().str.strip_suffix("}")]
    for name in _TIMES[kind]:
        if name in rows.columns:
            time = pl.col(name).cast(pl.String) if step_numbers else _rfc3339(name)
            fields.append(_field(name, time if name == "as_of" else time.fill_null("null")))
    fields.append(_field("value", pl.col("value").fill_null("null") if kind == "actuals" else None))
    fields += [_field(name) for name in ("values", "price", "labels") if name in rows.columns]
    if levels:
        fields.append(_field("quantiles", _quantiles(levels)))
    return rows.select(
        "series", payload=pl.concat_str(fields, separator=",", ignore_nulls=True) + "}"
    )


def _has_offsets(rows: pl.DataFrame) -> bool:
    return "offset" in rows.columns and (rows["offset"] > 0).any()


def _as_trajectories(rows: pl.DataFrame, numbers: list[str]) -> pl.DataFrame:
    """One row per message, with the numbers of each trajectory as JSON lists."""
    offset = pl.col("offset").fill_null(0)
    follows = (offset == offset.shift(fill_value=-1) + 1) & pl.all_horizontal(
        pl.col(name).eq_missing(pl.col(name).shift())
        for name in (*_NAMES["predictions"], *_TIMES["predictions"])
    )
    if len(gaps := rows.filter((offset > 0) & ~follows)):
        raise InputError(f"a trajectory of series {gaps['series'][0]!r} has a value missing")

    messages = rows.group_by((offset == 0).cum_sum().alias("_message"), maintain_order=True).agg(
        pl.exclude(numbers).first(), pl.col(numbers), _steps=pl.len()
    )
    is_point = pl.col("_steps") == 1
    lists = [pl.when(is_point).then(pl.col(n).list.first()).otherwise(_list(n)) for n in numbers]
    return messages.with_columns(lists).with_columns(
        value=pl.when(is_point).then("value"), values=pl.when(~is_point).then("value")
    )


def _list(name: str) -> pl.Expr:
    items = pl.col(name).list.eval(pl.element().fill_null("null")).list.join(",")
    return pl.when(pl.col(name).list.drop_nulls().list.len() > 0).then("[" + items + "]")


def _field(name: str, json: pl.Expr | None = None) -> pl.Expr:
    """`"name":json`, or null, which leaves the field out."""
    return f'"{name}":' + (pl.col(name).cast(pl.String) if json is None else json)


def _quantiles(levels: list[str]) -> pl.Expr:
    fields = [_field(name.removeprefix(QUANTILE_PREFIX), pl.col(name)) for name in levels]
    given = pl.concat_str(fields, separator=",", ignore_nulls=True)
    return pl.when(given != "").then("{" + given + "}")


def _rfc3339(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Datetime("us")).dt.to_string('"%Y-%m-%dT%H:%M:%S%.fZ"')
