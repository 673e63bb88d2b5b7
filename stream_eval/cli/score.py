"""`stream-eval score`: files in, a table of scores out."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from stream_eval.cli import options, results
from stream_eval.cli.reading import Reading, with_reading
from stream_eval.cli.results import Form

if TYPE_CHECKING:
    import polars as pl

_POINT_METRICS = ("n", "mae", "rmse", "bias", "wape", "mase", "overlay_dx", "skill")
_QUANTILE_METRICS = ("n", "mae", "bias", "overlay_dx", "skill", "wis")
_HORIZON_MIX = ("horizon_min", "horizon_mean", "horizon_max")


@with_reading
def score(
    predictions: Annotated[
        str, Argument(help="A file, a folder, a glob, or - for standard input.")
    ],
    actuals: Annotated[str | None, Argument(help="Not needed if PREDICTIONS holds them.")] = None,
    *,
    by: Annotated[
        str,
        Option(
            metavar="KEYS",
            help="Group by series, model, horizon, hour, weekday, month, holiday, load, extremum, "
            "regime, day, week and so on, or by any other column.",
        ),
    ] = "model,horizon",
    metrics: Annotated[
        str | None, Option(metavar="NAMES", help="The metrics to show, such as mae,wape,p90.")
    ] = None,
    common: Annotated[
        bool, Option("--common", help="Score only the pairs that all models share.")
    ] = False,
    series: results.Series = None,
    format: results.Format = Form.TABLE,
    report: results.Report = None,
    skipped: results.Skipped = None,
    fail_if: Annotated[
        list[str] | None,
        Option(metavar="CONDITION", help="Exit with 1 if it holds on any row. Repeatable."),
    ] = None,
    window: options.Window = None,
    season: options.Season = None,
    resample: options.Resample = None,
    country: Annotated[
        str | None, Option(metavar="CODE", help="Whose holidays --by holiday means: DE, DE-BY.")
    ] = None,
    cost_under: Annotated[float | None, Option(help="The cost of a unit too low.")] = None,
    cost_over: Annotated[float | None, Option(help="The cost of a unit too high.")] = None,
    reading: Reading,
) -> None:
    """Score predictions against actuals, from CSV, Parquet, JSON Lines or Excel files.

    \b
    Examples:
      stream-eval score predictions.csv actuals.csv
      stream-eval score cv.parquet --by model --report report.html
      stream-eval score prices.xlsx --map actual="Real price" --format csv
      stream-eval score predictions.csv actuals.csv --fail-if "skill < 0"
    """
    from stream_eval.cli.gates import Gate
    from stream_eval.cli.progress import progress
    from stream_eval.cli.run import run_files
    from stream_eval.settings.section import as_list
    from stream_eval.tables.tables import BUILT_IN_KEYS

    keys = [key for key in as_list(by) if key]
    gates = [Gate.parse(text) for text in fail_if or ()]
    settings = reading.settings(
        {"window": "all"},
        window=window,
        season=season,
        resample=resample,
        country=country,
        cost_under=cost_under,
        cost_over=cost_over,
        label_columns=[key for key in keys if key not in BUILT_IN_KEYS] or None,
    )
    run = run_files(predictions, actuals, settings, series, skipped)

    def scores(names: str | list[str] | None) -> "pl.DataFrame":
        with progress("Grouping"):
            return run.tables.scores(keys, series=series, metrics=names, common=common)

    table = scores(metrics)
    run.explain_join()
    if not common and (uneven := run.tables.uneven_coverage(series=series)):
        results.tell(
            f"warning: the models cover different targets ({', '.join(uneven[:10])} lack some); "
            "--common scores only the pairs that they share"
        )
    if format is Form.TABLE:
        table = _condense_horizons(table if metrics else _key_columns(table, keys))
    results.print_frame(table, format)
    if report:
        run.write_report(report, series)
    failures = [
        gate.failure(scores([name for name in gate.columns if name not in keys]), keys, settings)
        for gate in gates
    ]
    for failure in filter(None, failures):
        results.tell(f"failed: {failure}")
    if any(failures):
        raise Exit(1)


def _key_columns(table: "pl.DataFrame", keys: list[str]) -> "pl.DataFrame":
    """The few columns that fit a terminal, without those that are undefined throughout."""
    coverages = [name for name in table.columns if name.startswith("coverage_")]
    usual = [name for name in coverages if name in ("coverage_80", "coverage_95")]
    shown = [*_QUANTILE_METRICS, *(usual or coverages)[-1:]] if "wis" in table else _POINT_METRICS
    names = dict.fromkeys([*keys, "step", "window", *_HORIZON_MIX, *shown])
    return table.select(n for n in names if n in table and (table[n].count() or not len(table)))


def _condense_horizons(table: "pl.DataFrame") -> "pl.DataFrame":
    """Show the mix of pooled horizons in one column, such as `1–24 (12.5)`."""
    import polars as pl

    low, mean, high = _HORIZON_MIX
    if low not in table:
        return table
    mix = pl.format("{}–{} ({})", low, high, pl.col(mean).round(1))
    return table.with_columns(mix.alias(low)).drop(mean, high).rename({low: "horizons"})
