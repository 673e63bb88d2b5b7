"""`stream-eval publish`: files in, messages out."""

from typing import Annotated

from typer import Argument, Option

from stream_eval.cli import options
from stream_eval.cli.reading import Reading, with_reading
from stream_eval.cli.results import tell
from stream_eval.errors import InputError


@with_reading
def publish(
    predictions: Annotated[
        str | None, Argument(help="A file, a folder, a glob, or - for standard input.")
    ] = None,
    actuals: Annotated[str | None, Argument(help="Not needed if PREDICTIONS holds them.")] = None,
    *,
    kafka: options.Kafka = None,
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="A service that runs without Kafka.")
    ] = None,
    only_actuals: Annotated[
        str | None, Option("--actuals", metavar="FILE", help="Actuals, with no predictions.")
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="COLUMNS", help="Columns to send as labels: site,quality.")
    ] = None,
    reading: Reading,
) -> None:
    """Send files to Kafka or to a service, in time order. A token goes in STREAM_EVAL_TOKEN.

    \b
    Examples:
      stream-eval publish predictions.csv actuals.csv --url http://127.0.0.1:8642
      stream-eval publish cv.parquet --kafka localhost:9092
      stream-eval publish --actuals history.csv --kafka localhost:9092
    """
    from stream_eval.cli.progress import progress
    from stream_eval.cli.run import summarise_unused
    from stream_eval.inputs.files import read_files
    from stream_eval.publisher import check_destination, deliver
    from stream_eval.records import Outcome

    if (actuals and only_actuals) or not (predictions or only_actuals):
        raise InputError("give PREDICTIONS, PREDICTIONS ACTUALS or --actuals FILE")
    settings = reading.settings(kafka={"brokers": kafka}, label_columns=labels)
    check_destination(url, kafka, settings)
    with progress("Reading") as advance:
        loaded = read_files(predictions, actuals or only_actuals, settings, advance)
    for note in loaded.notes:
        if not note.startswith("step "):  # the service has its own
            tell(f"inferred: {note}")
    if "wall" in loaded.clocks:
        tell("warning: times with no offset are sent as UTC; see --timezone")

    with progress("Sending") as advance:
        delivery = deliver(loaded, url, settings, advance)
    repeats = f", {delivery.duplicate:,} of them duplicates" if delivery.duplicate else ""
    tell(f"sent: {delivery.sent:,} messages{repeats}")
    for line in summarise_unused(loaded.skipped) + delivery.complaints():
        tell(line)
    if not delivery.sent:
        raise InputError("there is no record to send")
    # What is too old to matter is no failure, or no history could be sent twice.
    if refused := delivery.rejected.total() - delivery.rejected[Outcome.EXPIRED.reason]:
        raise InputError(f"the service rejected {refused:,} messages")
