"""`Evaluator` against the River loop, on 1,000 series × 24 horizons."""

import time

from benchmarks.measuring import agree, compare, timed
from benchmarks.peers.river_loop import RiverLoop, without_cycle_collection
from benchmarks.workload import Workload, as_dicts
from stream_eval import Evaluator


def read_everything(evaluator):
    evaluator.predictability()
    evaluator.alarms()
    return evaluator.scores()


def evaluate(batches, read_every=24, **settings):
    """Add each batch, and read every table as often as asked and at the end."""
    evaluator = Evaluator(step="1h", **settings)
    for number, (predictions, actuals) in enumerate(batches, 1):
        evaluator.add_predictions(predictions)
        evaluator.add_actuals(actuals)
        if number % read_every == 0 or number == len(batches):
            read_everything(evaluator)
    return evaluator


def river_loop(batches):
    """Seconds and the MAE by horizon. Making the dicts is not timed."""
    loop, seconds = RiverLoop(), 0
    with without_cycle_collection():
        for predictions, actuals in batches:
            seconds += _feed(loop.add_prediction, loop.add_actual, predictions, actuals)
    return seconds, loop.scores.mae_by_horizon()


def _one_by_one(batches):
    evaluator, seconds = Evaluator(step="1h"), 0
    for number, (predictions, actuals) in enumerate(batches, 1):
        seconds += _feed(evaluator.add_predictions, evaluator.add_actuals, predictions, actuals)
        if number % 24 == 0:
            seconds += timed(lambda: read_everything(evaluator))[0]
    return seconds, evaluator


def _feed(add_prediction, add_actual, predictions, actuals):
    predictions, actuals = as_dicts(predictions), as_dicts(actuals)
    start = time.perf_counter()
    for record in predictions:
        add_prediction(record)
    for record in actuals:
        add_actual(record)
    return time.perf_counter() - start


def run():
    workload = Workload()
    batches = list(workload.batches())
    theirs, answer = river_loop(batches)
    paths = {
        "batches, all tables read every 24 steps": lambda: timed(lambda: evaluate(batches), 3),
        "batches, read at every step": lambda: timed(lambda: evaluate(batches, 1)),
        "one record per call, read every 24 steps": lambda: _one_by_one(batches),
    }
    for name, path in paths.items():
        ours, evaluator = path()
        agree(evaluator.scores()["mae"], answer)
        yield compare(
            f"`Evaluator`, {name}", workload.pairs / ours, workload.pairs / theirs, "pairs/s"
        )
