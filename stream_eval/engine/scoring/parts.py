"""What each pair adds to the parts that `stream_eval.metrics` names, family by family."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from stream_eval.arrays import Array, Floats
from stream_eval.engine.scoring.baselines import baselines
from stream_eval.engine.scoring.pairs import Pairs

# A part's name, the pairs that add to it, and what each of their runs adds.
Totals: TypeAlias = Iterator[tuple[str, Pairs, Array]]


def errors(chunk: Pairs) -> Totals:
    matched = chunk.with_point_forecast()
    if matched is not chunk:
        yield "unmatched", chunk, chunk.per_run(np.isnan(chunk.actual))
    yield "n", matched, matched.lengths
    yield "error", matched, matched.per_run(matched.error)
    yield "abs_error", matched, matched.per_run(matched.abs_error)
    yield "squared_error", matched, matched.per_run(np.square(matched.error))


def relative_errors(chunk: Pairs) -> Totals:
    pairs = chunk.with_point_forecast()
    size = np.abs(pairs.actual)
    yield "actual", pairs, pairs.per_run(pairs.actual)
    yield "abs_actual", pairs, pairs.per_run(size)
    both = size + np.abs(pairs.forecast)
    if size.all():
        yield "nonzero_n", pairs, pairs.lengths
    else:
        yield "nonzero_n", pairs, pairs.per_run(size > 0)
        size[size == 0] = both[both == 0] = np.inf  # which makes the share zero
    yield "relative_error", pairs, pairs.per_run(pairs.abs_error / size)
    yield "symmetric_error", pairs, 2 * pairs.per_run(pairs.abs_error / both)


def decisions(chunk: Pairs) -> Totals:
    """Cost, and the comparison with the baselines."""
    pairs = chunk.with_point_forecast()
    cost = _cost(pairs, pairs.error, pairs.abs_error)
    yield "priced_error", pairs, pairs.per_run(cost)
    naive, seasonal = baselines(pairs)
    naive -= pairs.actual
    seasonal -= pairs.actual
    seasonal_size = np.abs(seasonal)
    yield from _where_known(pairs, "naive", np.abs(naive), model_error=pairs.abs_error)
    yield from _where_known(
        pairs,
        "seasonal",
        seasonal_size,
        model_error=pairs.abs_error,
        model_cost=cost,
        cost=_cost(pairs, seasonal, seasonal_size),
    )


def quantiles(chunk: Pairs) -> Totals:
    store = chunk.store
    if "quantiles" not in store.predictions.columns:
        return
    matched = chunk.matched()
    references = store.predictions.get("quantiles", matched.position)
    for which, levels, values in store.quantiles.by_set(references):
        has_set = np.zeros(len(matched), dtype=bool)
        has_set[which] = True
        pairs = matched.where(has_set)
        excess = values - pairs.actual[:, None]
        loss = np.maximum(excess, 0) @ (1 - levels) - np.minimum(excess, 0) @ levels
        by_level = np.ascontiguousarray(values.T)
        yield "quantile_n", pairs, pairs.lengths
        yield "quantile_loss", pairs, pairs.per_run(loss) / len(levels)
        yield "crossed", pairs, pairs.per_run(np.logical_or.reduce(by_level[1:] < by_level[:-1]))
        for lower, upper in np.argwhere(np.triu(np.abs(levels[:, None] + levels - 1) < 1e-8, 1)):
            width = f"{100 * (levels[upper] - levels[lower]):.6g}"
            inside = (by_level[lower] <= pairs.actual) & (pairs.actual <= by_level[upper])
            yield f"intervals_{width}", pairs, pairs.lengths
            yield f"covered_{width}", pairs, pairs.per_run(inside)


def _cost(pairs: Pairs, error: Floats, abs_error: Floats) -> Floats:
    settings, actuals = pairs.store.profile.settings, pairs.store.actuals
    cost = abs_error
    if not settings.cost_under == settings.cost_over == 1:
        cost = cost * np.where(error > 0, settings.cost_over, settings.cost_under)
    return (
        cost * actuals.get("price", pairs.actual_position) if "price" in actuals.columns else cost
    )


def _where_known(pairs: Pairs, baseline: str, error: Floats, **others: Floats) -> Totals:
    unknown = np.isnan(error)
    gaps = unknown.any()
    yield f"{baseline}_n", pairs, pairs.per_run(~unknown) if gaps else pairs.lengths
    totals: dict[int, Floats] = {}  # without prices, costs are the very same arrays as errors
    for name, values in {"error": error, **others}.items():
        if id(values) not in totals:
            totals[id(values)] = pairs.per_run(np.where(unknown, 0, values) if gaps else values)
        yield f"{baseline}_{name}", pairs, totals[id(values)]


Family: TypeAlias = Callable[[Pairs], Totals]
