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
# Evidence per block while an outlier may be the cause: it has left both blocks before there is
# enough. A series that is always spiky alarms later, not never.
_SPIKY_PACE = 0.35


def watch_data(state: State, rows: Ints, blocks: BlockScp, block: int) -> Events:
    """Alarm when SCP falls. `before` and `after` are values of SCP."""
    detector = Cusum(_refreshes(block), slack=1.5, threshold=3, least_spread=0.17)
    # On a log scale, the unexplained share is equally noisy for easy and for hard series.
    signal = np.log(_SCP_CEILING - blocks.scp)
    # A small outlier lowers SCP for one block, and a large one for two.
    pace = np.where(_spiky(blocks, block), _SPIKY_PACE, 0.69)
    events = detector.watch(state, rows, signal, pace)
    before = np.clip(_SCP_CEILING - np.exp(events.before), 0, 1)
    return events._replace(before=before, after=blocks.scp[events.entry])


@np.errstate(all="ignore")
def watch_model(
    state: State, rows: Ints, mse: Floats, blocks: BlockScp, block: int, worst: Floats
) -> Events:
    """Alarm when the block's mse rises against `mse_lb`. `before` and `after` are their ratio.

    `worst` is the largest share of the block's squared error that lies in one refresh hop.
    """
    detector = model_cusum(_refreshes(block))
    negligible = _NEGLIGIBLE * blocks.variance
    ratio = np.maximum(mse, negligible) / np.maximum(blocks.mse_lb, negligible)
    # Errors that are spread over the block are no outlier, and need not be waited out.
    bunched = worst > 1 / detector.per_block + 0.23
    pace = np.where(_spiky(blocks, block) | bunched, _SPIKY_PACE, 2.0)
    events = detector.watch(state, rows, np.log(ratio), pace)
    return events._replace(before=np.exp(events.before), after=ratio[events.entry])


def model_cusum(per_block: int) -> Cusum:
    return Cusum(per_block, slack=1.75, threshold=2.25, least_spread=0.12)


def warming_up(state: State, rows: Ints, block: int) -> Bools:
    """Whether each detector, of either kind, has seen too little to raise an alarm."""
    return baseline.warming_up(state, rows, _refreshes(block))


def _refreshes(block: int) -> int:
    return math.ceil(block / refresh_hop(block))


def _spiky(blocks: BlockScp, block: int) -> Bools:
    """Whether one jump stands out further than Gaussian noise makes likely."""
    return blocks.spike > 1.6 / math.sqrt(block)
