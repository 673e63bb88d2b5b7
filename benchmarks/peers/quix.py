"""Quix Streams' as-of join into the same River metrics: BROKER PREDICTIONS ACTUALS PAIRS.

That join only looks back, so it is given topics whose actuals come first. It keeps no changelog.
"""

import gc
import json
import sys
import tempfile

from quixstreams import Application

from benchmarks.peers.river_loop import HOUR_MS, Scores

if __name__ == "__main__":
    broker, predictions, actuals, pairs = sys.argv[1:]
    gc.disable()  # see `river_loop.without_cycle_collection`
    scores = Scores()

    def score(pair):
        horizon = -((pair["issue_time"] - pair["target_time"]) // HOUR_MS)
        scores.update((pair["series"], pair["model"], horizon), pair["actual"], pair["value"])

    with tempfile.TemporaryDirectory() as state:
        app = Application(
            broker,
            consumer_group=f"{predictions}.quix",
            auto_offset_reset="earliest",
            state_dir=state,
            use_changelog_topics=False,
            loglevel="ERROR",
        )
        left = app.dataframe(
            app.topic(predictions, timestamp_extractor=lambda value, *_: value["target_time"])
        )
        right = app.dataframe(
            app.topic(actuals, timestamp_extractor=lambda value, *_: value["time"])
        )
        joined = left.join_asof(
            right, on_merge=lambda ours, y: {**ours, "actual": y["value"], "time": y["time"]}
        )
        joined.filter(lambda pair: pair["time"] == pair["target_time"]).update(score)
        app.run(count=int(pairs), collect=False)
    print(json.dumps(scores.mae_by_horizon()), flush=True)
    sys.stdin.read()  # until the benchmark has read this process's CPU time
