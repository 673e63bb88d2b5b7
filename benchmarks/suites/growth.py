"""What ten times the series, or ten times the window, costs; and recovery."""

import json
import sys
import time
from contextlib import nullcontext
from itertools import islice
from statistics import fmean

import psutil

from benchmarks.measuring import agree, compare, compare_times, figure, timed, whole_process
from benchmarks.suites.evaluator import read_everything
from benchmarks.workload import Workload
from stream_eval import Evaluator
from stream_eval.engine import Engine
from stream_eval.engine.snapshot import dump, load
from stream_eval.inputs.tables import read_table
from stream_eval.outputs.prometheus import Health, exposition
from stream_eval.settings import Settings
from stream_eval.tables import Tables

WINDOW = 168
SCRAPE_SECONDS = 15


def steady_state(series, window, windows, untidy):
    """Nanoseconds per pair once the window is full, and the process's growth after each window."""
    evaluator, memory, seconds = Evaluator(step="1h", window=window), [], 0
    workload = Workload(series, window * windows, untidy=untidy)
    before = psutil.Process().memory_info().rss
    for step, (predictions, actuals) in enumerate(workload.batches(), 1):
        start = time.perf_counter()
        evaluator.add_predictions(predictions)
        evaluator.add_actuals(actuals)
        if step % 24 == 0:
            read_everything(evaluator)
        seconds += (time.perf_counter() - start) * (step > window)
        if step % window == 0:
            memory.append(psutil.Process().memory_info().rss - before)
    retained = evaluator.scores(by=[], metrics="n")["n"][0]
    return 1e9 * seconds / (series * 24 * window * (windows - 1)), [
        size / retained for size in memory
    ]


def _in_fresh_process(series, window, windows, untidy=False):
    return json.loads(
        whole_process("-m", __name__, json.dumps([series, window, windows, untidy])).output
    )


def _service_costs(workload):
    """One worker's engine at full speed, scraped every 15 seconds, then saved and recovered."""
    settings = Settings(step="1h")
    engine, ingesting, scrapes, first_window = Engine(settings), 0, [], None
    batches = workload.batches()
    for step, batch in enumerate(islice(batches, workload.steps - 16), 1):
        ingesting += _ingest(engine, *batch)
        if ingesting + sum(scrapes) > SCRAPE_SECONDS * (len(scrapes) + 1):
            scrapes.append(_scrape(engine))
        if step == WINDOW:
            first_window = ingesting
    share = sum(scrapes) / (ingesting + sum(scrapes))
    yield "A scrape every 15 s of 40M pairs, ingesting flat out", f"{share:.1%} of the time", "", ""
    _scrape(engine)
    scrapes = []
    for batch in batches:
        _ingest(engine, *batch)
        scrapes.append(_scrape(engine))
    share = fmean(scrapes) / SCRAPE_SECONDS
    yield "… with one step of all series between scrapes", f"{share:.1%} of the time", "", ""

    snapshot = dump(engine)
    seconds, restored = timed(lambda: load(snapshot, settings))
    yield compare_times(
        "Recovery of 40M pairs, against ingesting one window", seconds, first_window
    )
    seconds += _scrape(restored)
    yield compare_times("… with the first scrape, which rebuilds all sums", seconds, first_window)
    agree(*(Tables([each]).scores(metrics="mae")["mae"] for each in (restored, engine)))


def _ingest(engine, predictions, actuals):
    start = time.perf_counter()
    engine.apply(
        read_table(predictions, "predictions", engine.settings).predictions,
        read_table(actuals, "actuals", engine.settings).actuals,
    )
    engine.settle()
    return time.perf_counter() - start


def _scrape(engine):
    start = time.perf_counter()
    exposition(
        lambda: nullcontext(Tables([engine])), Health(), engine.settings, time.time_ns() // 1000
    )
    return time.perf_counter() - start


def run():
    base, memory = _in_fresh_process(1000, WINDOW, 24)
    yield compare("Memory after 24 windows, against after 12", memory[-1], memory[11], "B/pair")
    wide, memory = _in_fresh_process(10_000, WINDOW, 9)
    yield "Memory at 10,000 series (40M pairs)", f"{figure(memory[-1])} B/pair", "", ""
    yield compare("Cost at 10,000 series, against 1,000", wide, base, "ns/pair")
    _, memory = _in_fresh_process(10_000, WINDOW, 9, untidy=True)
    yield "… memory with jittered issue times", f"{figure(memory[-1])} B/pair", "", ""
    long, _ = _in_fresh_process(1000, 10 * WINDOW, 3)
    yield compare("Cost with a window of 1,680 steps, against 168", long, base, "ns/pair")
    yield from _service_costs(Workload(series=10_000, steps=1500))


if __name__ == "__main__":
    print(json.dumps(steady_state(*json.loads(sys.argv[1]))))
