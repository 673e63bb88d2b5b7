"""A polars join and `utilsforecast.evaluate` by series and horizon: PREDICTIONS ACTUALS."""

import sys

import polars as pl
from utilsforecast.evaluation import evaluate
from utilsforecast.losses import bias, mae, mape, rmse, smape


def scan(path):
    return (
        pl.scan_parquet(path)
        if path.endswith("parquet")
        else pl.scan_csv(path, try_parse_dates=True)
    )


if __name__ == "__main__":
    predictions, actuals = map(scan, sys.argv[1:])
    joined = predictions.join(
        actuals.rename({"time": "target_time", "value": "y"}), on=["series", "target_time"]
    )
    # `evaluate` groups by the id and by a "cutoff" column, which here holds the horizon.
    pairs = joined.select(
        "y",
        unique_id="series",
        ds="target_time",
        cutoff=(pl.col("target_time") - pl.col("issue_time")).dt.total_hours(),
        m="value",
    ).collect()
    evaluate(pairs, metrics=[mae, rmse, bias, mape, smape]).write_csv(sys.stdout)
