"""One shard's predictability, alarms and progress."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from stream_eval.arrays import Columns, Ints, groups
from stream_eval.engine.frames import number_column, time_column
from stream_eval.engine.spectra.blocks import refreshes, scp_at
from stream_eval.engine.storage.vocabulary import NO_ID
from stream_eval.spectral.coherence import BANDS
from stream_eval.tables.rollup import View
from stream_eval.timegrid import BEGINNING


def predictability(view: View) -> pl.DataFrame:
    shard, store, series = view.shard, view.shard.store, view.series
    blocks = shard.scp.of(series)
    ends = shard.profile.end_of(shard.scp.end[series])
    data: Columns = {
        name: getattr(blocks, name) for name in ("scp", "coherence", "mean_shift", "mse_lb")
    }
    for name, bands in (("coherence", blocks.band_coherence), ("share", blocks.band_share)):
        data |= {f"{name}_{band}": bands[:, index] for index, band in enumerate(BANDS)}

    which, streams = store.streams.of(series)
    sums = shard.trajectories.totals(view.window, streams)
    used, available = (
        np.array([sums[f"{name}_{band}"] for band in BANDS]) for name in ("used", "available")
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        lur: Columns = {"lur": used.sum(axis=0) / available.sum(axis=0)}
        lur |= {f"lur_{band}": ratio for band, ratio in zip(BANDS, used / available, strict=True)}
    lur |= {"lur_used": used.sum(axis=0), "lur_available": available.sum(axis=0)}

    # A series without a model gets one row, which reads a null appended to the models' columns.
    alone = np.setdiff1d(np.arange(len(series)), which)
    owner = np.concatenate([which, alone])
    stream = np.minimum(np.arange(len(owner)), len(streams))
    warming = np.append(shard.watch.models_warming_up(streams), False)[stream]
    return pl.DataFrame(
        {
            "series": store.names.decode(series[owner]),
            "model": store.models.decode(np.append(store.streams.key[streams], NO_ID)[stream]),
            "time": time_column((ends + (ends > BEGINNING))[owner], shard.times),
            **{name: number_column(values[owner]) for name, values in data.items()},
            "instances": np.append(sums["instances"], 0)[stream],
            **{
                name: number_column(np.append(values, np.nan)[stream])
                for name, values in lur.items()
            },
            "warming_up": warming | shard.watch.warming_up(series)[owner],
        }
    )


def scp_history(view: View) -> pl.DataFrame:
    store, profile = view.shard.store, view.shard.profile
    after, until = profile.refresh(view.bounds[0]), profile.refresh(store.settled(view.series))
    series, ends = refreshes(store, view.series, after, until)
    blocks = scp_at(store, series, ends)
    return pl.DataFrame(
        {
            "series": store.names.decode(series),
            "time": time_column(profile.grid.start(ends), view.shard.times),
            **{
                name: number_column(getattr(blocks, name))
                for name in ("scp", "coherence", "mse_lb")
            },
        }
    ).drop_nulls("mse_lb")


def horizon_curve(view: View, horizons: Sequence[int]) -> pl.DataFrame:
    which = np.repeat(np.arange(len(view.series)), len(horizons))
    steps: Ints = np.tile(np.asarray(horizons, dtype=np.int64), len(view.series))
    variance, floor = view.shard.floors.at(view.series, which, steps)
    return pl.DataFrame(
        {
            "series": view.shard.store.names.decode(view.series[which]),
            "horizon": steps,
            "variance": number_column(variance),
            "linear_mse": number_column(floor),
            "horizon_scp": number_column(1 - floor / variance),
        }
    )


def alarms(view: View) -> pl.DataFrame:
    store, watch = view.shard.store, view.shard.watch
    which, at = watch.alarms.everything(view.series)
    series, model = view.series[which], watch.alarms.get("model", at)
    stream = store.streams.find(series, model)
    active = np.where(
        model == NO_ID, watch.data["active"][series], np.append(watch.models["active"], 0)[stream]
    )
    latest = np.zeros(len(at), dtype=bool)
    latest[::-1][groups(series[::-1], model[::-1])[0]] = True
    return pl.DataFrame(
        {
            "time": time_column(watch.alarms.get("time", at), view.shard.times),
            "series": store.names.decode(series),
            "model": store.models.decode(model),
            "kind": pl.Series(["model", "predictability"]).gather(
                (model == NO_ID).astype(np.int64)
            ),
            "before": number_column(watch.alarms.get("before", at)),
            "after": number_column(watch.alarms.get("after", at)),
            "active": latest & (active > 0),
        }
    )


def status(view: View, now: int | None) -> pl.DataFrame:
    shard, store, series = view.shard, view.shard.store, view.series
    last = store.series["last_actual_arrival"][series]
    # A series that has had no actual yet is waited for from its first prediction's arrival.
    since = np.where(last > BEGINNING, last, store.series["first_record_arrival"][series])
    which, tracks = store.tracks_of(series)
    return pl.DataFrame(
        {
            "series": store.names.decode(series),
            "step": pl.repeat(view.labels["step"], len(series), eager=True),
            "clock": time_column(store.clock[series], shard.times),
            "watermark": time_column(store.settled(series), shard.times),
            "last_arrival": time_column(last, pl.Datetime("us", "UTC")),
            "overdue": since < (BEGINNING if now is None else now - shard.profile.overdue),
            "warming_up": shard.watch.warming_up(series),
            "actuals": store.actuals.sizes(series),
            "predictions": np.bincount(which, store.predictions.sizes(tracks), len(series)).astype(
                np.int64
            ),
        }
    )
