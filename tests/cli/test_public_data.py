"""Each folder of public data is read as its publisher saved it, by one command."""

from datetime import UTC, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from stream_eval.inputs.files import read_files
from stream_eval.settings import Settings

JSON = ("--format", "json")
FLU_SEASON = ("--where", "horizon >= 0", "--where", "reference_date >= 2024-11-30")
ENTSOE_ACTUAL = ("--map", "actual=Actual Total Load [MW] - Bulgaria (BG)")


def assert_matches(rows, expected, tolerance=1e-9):
    scores = pl.DataFrame(rows).select(expected.columns)
    options = {"check_dtypes": False, "check_row_order": False, "rel_tol": tolerance}
    assert_frame_equal(scores, expected, **options)


def test_elexon_by_horizon(stream_eval, data):
    files = data / "elexon_wind/forecasts_jan_2024.csv", data / "elexon_wind/actuals_jan_2024.csv"
    done = stream_eval("score", *files, *JSON)
    assert_matches(done.rows, pl.read_csv(data / "expected/elexon_by_horizon.csv"))
    assert "9,200 pairs; 382 predictions have no actual" in done.err

    mapping = "issue_time=publishTime target_time=startTime value=generation"
    mapping += " time=startTime actual=generation"
    options = [f"--map={entry}" for entry in mapping.split()]
    (total,) = stream_eval("score", *files, *options, "--by", "model", *JSON).rows
    figures = [total["mae"], total["bias"], total["overlay_dx"]]
    assert figures == pytest.approx([2071.510543, 1406.910761, 0.749594], abs=1e-6)


def test_nord_pool(stream_eval, data):
    rows = stream_eval("score", data / "nordpool", "--map", "actual=Real price", *JSON).rows
    assert_matches(
        rows, pl.read_csv(data / "expected/nordpool_overlay.csv").drop("overlay_dx_grid")
    )
    published = {"DNN Ensemble": [1.68, 4.88, 3.32], "LEAR Ensemble": [1.74, 5.01, 3.36]}
    figures = {row["model"]: [row["mae"], 100 * row["smape"], row["rmse"]] for row in rows}
    for model, expected in published.items():
        assert figures[model] == pytest.approx(expected, abs=0.005)


def test_entsoe_counts_both_autumn_hours(stream_eval, data):
    (row,) = stream_eval("score", data / "entsoe", *ENTSOE_ACTUAL, "--timezone", "CET", *JSON).rows
    assert (row["n"], row["mae"]) == (8735, pytest.approx(129.117802, abs=1e-6))


def test_entsoe_without_a_zone_is_refused(stream_eval, data):
    done = stream_eval("score", data / "entsoe", *ENTSOE_ACTUAL)
    assert done.code == 2
    assert "2020-10-25 02:00:00 occurs twice" in done.err
    assert "--timezone" in done.err


def test_smard_values(stream_eval, data):
    options = ("--map", "time=Datum von", "--timezone", "Europe/Berlin")
    done = stream_eval("score", data / "smard", *options, *JSON)
    assert [row["missing"] for row in done.rows] == [4559, 4535]
    assert "24 empty" in done.err

    settings = Settings(map={"time": "Datum von"}, timezone="Europe/Berlin")
    load = read_files(str(data / "smard"), None, settings).predictions.head(4559)
    assert load["value"][0] == 39523.75
    assert load["target_time"][0] == datetime(2023, 12, 31, 23, tzinfo=UTC).timestamp() * 1e6
    assert load["target_time"].diff().drop_nulls().unique().to_list() == [3600 * 10**6]


def test_ett_is_a_series_per_column(stream_eval, data):
    rows = stream_eval("predictability", data / "ett", *JSON).rows
    plain = pl.read_csv(data / "ett/ETTh1.csv").drop("date")
    assert [row["series"] for row in rows] == sorted(plain.columns)
    assert all(0 <= row["scp"] <= 1 for row in rows)
    actuals = read_files(None, str(data / "ett"), Settings()).actuals
    assert actuals["value"].to_list() == plain.unpivot()["value"].to_list()


def test_nixtla_intervals_are_quantiles(stream_eval, data):
    rows = stream_eval("score", data / "nixtla", "--by", "model", *JSON).rows
    plain = pl.read_csv(data / "nixtla/cv_df.csv")
    assert [row["model"] for row in rows] == ["AutoDeepAR", "AutoNHITS", "AutoTFT"]
    for row in rows:
        model, actual = row["model"], plain["y"]
        ends = [plain[f"{model}-{end}"] for end in ("lo-90", "lo-80", "median", "hi-80", "hi-90")]
        assert row["n"] == 840
        assert row["mape_left_out"] == (actual == 0).sum()
        assert row["mae"] == pytest.approx((plain[model] - actual).abs().mean())
        assert row["coverage_90"] == pytest.approx(actual.is_between(ends[0], ends[-1]).mean())
        assert row["crossed"] == sum(list(one) != sorted(one) for one in zip(*ends, strict=True))


def published(data, name):
    names = {"model_id": "model", "location": "series", "ae_median": "mae"}
    names |= {f"interval_coverage_{width}": f"coverage_{width}" for width in (50, 95)}
    path = data / "flusight/published-scores" / name
    table = pl.read_csv(
        path, schema_overrides={"location": pl.String} if "location" in name else {}
    )
    return table.drop("^.*_skill$").rename(names, strict=False)


def test_flusight_with_every_vintage_gives_the_published_scores(stream_eval, data):
    folders = data / "flusight/model-output", data / "flusight/target-vintages"
    rows = stream_eval("score", *folders, *FLU_SEASON, "--by", "model,series", *JSON).rows
    expected = [published(data, "states_by_location.csv"), published(data, "us_overall.csv")]
    assert_matches(rows, pl.concat(expected, how="diagonal").fill_null("US"), 1e-10)


def test_flusight_with_an_earlier_vintage(stream_eval, data):
    forecasts = data / "flusight/model-output/FluSight-ensemble"
    vintage = data / "flusight/target-vintages/*2025-07-02*"
    options = (*FLU_SEASON, "--series", "US", "--by", "model")
    (row,) = stream_eval("score", forecasts, vintage, *options, *JSON).rows
    assert (row["n"], row["wis"]) == (104, pytest.approx(4054.7523, abs=1e-4))
