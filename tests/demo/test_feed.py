import json
import threading
import time

import polars as pl
from polars.testing import assert_frame_equal

from stream_eval.demo import world
from stream_eval.demo.feed import Feed
from stream_eval.demo.models import STALE_MODEL, Forecasters
from stream_eval.engine import Engine
from stream_eval.settings import Settings
from stream_eval.tables import Tables


def test_readings_do_not_depend_on_how_the_hours_are_cut():
    pieces = [world.readings(start, start + 5) for start in range(0, 200, 5)]
    assert_frame_equal(pl.concat(pieces), world.readings(0, 200))


def test_each_episode_raises_its_two_alarms_and_no_other():
    episodes = len(world.SITES) + 1  # so that the stories come back to where they began
    stop = world.CALM + episodes * world.EPISODE
    engine = Engine(Settings(step="1h"))
    engine.apply(Forecasters(0).issue_until(stop), world.readings(0, stop))
    engine.settle()

    expected = []
    for episode in range(episodes):
        noisy, stale = (
            world.SITES[(story + episode) % len(world.SITES)].name
            for story in (world.NOISY, world.STALE)
        )
        expected += [
            (episode, noisy, None, "predictability"),
            (episode, stale, STALE_MODEL, "model"),
        ]
    episode = (world.hour_of(pl.col("time").dt.epoch("us")) - world.CALM) // world.EPISODE
    found = Tables([engine]).alarms().select(episode, "series", "model", "kind").rows()
    assert sorted(found, key=str) == sorted(expected, key=str)


def test_the_feed_does_not_overtake_the_wall_clock():
    feed = Feed(threading.Event(), world.hour_of(time.time_ns() // 1000) - 2)
    live = feed.live(hours_per_second=100, seconds=None)
    _, (_, actuals) = next(live), next(live)
    times = pl.Series([json.loads(payload)["time"] for payload in actuals["payload"]])
    assert 0 <= time.time() - times.str.to_datetime(time_zone="UTC").max().timestamp() < 3 * 3600
