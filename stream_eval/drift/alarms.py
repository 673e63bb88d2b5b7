"""The signal and the calibration of each alarm. `benchmarks/drift_study.py` measures them.

Both take one entry per detector and refresh, sorted by detector row and then by time.
"""

import math

import numpy as np

from stream_eval.arrays import Bools, Floats, Ints
from stream_eval.drift import baseline, cusum
from stream_eval.drift.baseline import State
from stream_eval.drift.cusum import Cusum, Events
from stream_eval.spectral.coherence import BlockScp, refresh_hop

DATA_STATE = MODEL_STATE = cusum.COLUMNS

# Just above a perfect SCP, so that a fall from 0.999 to 0.996 is not a fourfold change.
_SCP_CEILING = 1.02
# Errors below this share of the variance are as good as none.
_NEGLIGIBLE = 1e-9


def _data_cusum(per_block: int) -> Cusum:
    return Cusum(per_block, slack=1.5, threshold=3, fewest=1.4 * per_block, least_spread=0.17)


def model_cusum(per_block: int) -> Cusum:
    """One wild forecast stays in a block's worth of entries, so it takes one more than that."""
    return Cusum(per_block, slack=1.5, threshold=2.75, fewest=per_block + 1, least_spread=0.12)


def watch_data(state: State, rows: Ints, blocks: BlockScp, block: int) -> Events:
    """Alarm when SCP falls. `before` and `after` are values of SCP."""
    # On a log scale, the unexplained share is equally noisy for easy and for hard series.
    signal = np.log(_SCP_CEILING - blocks.scp)
    events = _data_cusum(_refreshes(block)).watch(state, rows, signal, _trust(blocks, block))
    before = np.clip(_SCP_CEILING - np.exp(events.before), 0, 1)
    return events._replace(before=before, after=blocks.scp[events.entry])


@np.errstate(all="ignore")
def watch_model(state: State, rows: Ints, mse: Floats, blocks: BlockScp, block: int) -> Events:
    """Alarm when the block's mse rises against `mse_lb`. `before` and `after` are their ratio."""
    negligible = _NEGLIGIBLE * blocks.variance
    ratio = np.maximum(mse, negligible) / np.maximum(blocks.mse_lb, negligible)
    events = model_cusum(_refreshes(block)).watch(state, rows, np.log(ratio), _trust(blocks, block))
    return events._replace(before=np.exp(events.before), after=ratio[events.entry])


def warming_up(state: State, rows: Ints, block: int) -> Bools:
    """Whether each detector, of either kind, has seen too little to raise an alarm."""
    return baseline.warming_up(state, rows, _refreshes(block))


def _refreshes(block: int) -> int:
    return math.ceil(block / refresh_hop(block))


def _trust(blocks: BlockScp, block: int) -> Floats:
    """Halve the evidence of blocks that one value dominates, so that an outlier has left both
    before there is enough. A series that is always spiky alarms later, not never."""
    return np.where(blocks.spike > 1.6 / math.sqrt(block), 0.5, 1.0)
