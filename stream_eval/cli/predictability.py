"""`stream-eval predictability`: how hard the data is, and how much of it the models use."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from stream_eval.cli import options, results
from stream_eval.cli.reading import Reading, with_reading
from stream_eval.cli.results import Form
from stream_eval.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from stream_eval.tables import Tables


class Show(StrEnum):
    LATEST = "latest"
    HISTORY = "history"
    HORIZONS = "horizons"
    MODELS = "models"
    ALARMS = "alarms"


@with_reading
def predictability(
    actuals: Annotated[str, Argument(help="A file, a folder, a glob, or - for standard input.")],
    predictions: Annotated[str | None, Argument(help="For LUR and the models' alarms.")] = None,
    *,
    show: Annotated[
        Show | None,
        Option(help="One table in full. JSON and CSV give 'latest' if none is named."),
    ] = None,
    horizons: Annotated[
        str, Option(metavar="STEPS", help="The horizons of the curve, separated by commas.")
    ] = "1,2,3,6,12,24,48",
    block: Annotated[
        int | None, Option(metavar="STEPS", help="The length of SCP's blocks; 96 if not given.")
    ] = None,
    series: results.Series = None,
    format: results.Format = Form.TABLE,
    report: results.Report = None,
    skipped: results.Skipped = None,
    window: options.Window = None,
    season: options.Season = None,
    resample: options.Resample = None,
    reading: Reading,
) -> None:
    """Measure predictability (SCP), the models' use of it (LUR), and alarms over time.

    \b
    Examples:
      stream-eval predictability actuals.csv
      stream-eval predictability actuals.csv predictions.csv --report report.html
      stream-eval predictability actuals.csv --show history --format csv
    """
    from stream_eval.cli.run import run_files
    from stream_eval.outputs.overview import overview

    settings = reading.settings(
        {"window": "all"}, window=window, season=season, resample=resample, block=block
    )
    steps = _parse_horizons(horizons, settings.limits.horizon)
    run = run_files(predictions, actuals, settings, series, skipped)
    run.explain_join()
    tables = {one: _table(run.tables, one, steps, series) for one in Show if one is not Show.MODELS}
    _note_short_series(tables[Show.LATEST], settings.block)
    if show or format is not Form.TABLE:
        results.print_frame(_table(run.tables, show or Show.LATEST, steps, series), format)
    else:
        for heading, frame in overview(**{one.value: frame for one, frame in tables.items()}):
            print(f"\n{heading}")
            if len(frame):
                results.print_frame(frame, format)
    if report:
        run.write_report(report, series)


def _table(tables: "Tables", show: Show, steps: list[int], series: str | None) -> "pl.DataFrame":
    match show:
        case Show.LATEST:
            return tables.predictability(series=series)
        case Show.HISTORY:
            return tables.scp_history(series=series)
        case Show.HORIZONS:
            return tables.horizon_curve(steps, series=series)
        case Show.MODELS:
            metrics = ["n", "mse", "linear_mse", "horizon_scp", "horizon_lur"]
            return tables.scores(["model", "horizon"], series=series, metrics=metrics)
        case Show.ALARMS:
            return tables.alarms(series=series)


def _parse_horizons(text: str, limit: int) -> list[int]:
    parts = [part.strip() for part in text.split(",")]
    if not all(part.isdecimal() and 0 < float(part) <= limit for part in parts):
        raise InputError(
            f"--horizons takes steps from 1 to {limit:,}, such as 1,6,24, not {text!r}"
        )
    return sorted({int(part) for part in parts})


def _note_short_series(latest: "pl.DataFrame", block: int) -> None:
    if undefined := latest.filter(latest["scp"].is_null())["series"].n_unique():
        results.tell(
            f"warning: {undefined:,} series have no latest SCP: it needs two blocks of {block} "
            "steps that vary, with gaps in at most a tenth of each"
        )
    if warming := latest.filter("warming_up")["series"].n_unique():
        results.tell(f"warming up: {warming:,} series have too little history for some alarms")
