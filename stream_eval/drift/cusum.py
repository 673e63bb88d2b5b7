"""A one-sided CUSUM for signals whose successive values overlap, with no loop over time.

Evidence runs from 0 to 1. An alarm is raised when it reaches 1 and cleared when it is back at 0.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stream_eval.arrays import Bools, Floats, Ints, changes, ranges, runs
from stream_eval.drift import baseline
from stream_eval.drift.baseline import State

COLUMNS = {"active": 0.0, "evidence": 0.0, **baseline.COLUMNS}

# Evidence moves in multiples of this, so its sums are exact however entries are batched.
_GRAIN = 2.0**-20
# Evidence lost per block at most, so that one good block does not clear an alarm.
_FASTEST_RECOVERY = 0.75


class Events(NamedTuple):
    """Alarms raised and cleared, each detector's in time order."""

    entry: Ints
    raised: Bools
    before: Floats
    after: Floats


@dataclass(frozen=True)
class Cusum:
    """Watches for a rise. `slack` and `threshold` are in spreads of the signal's baseline."""

    per_block: int  # entries that one observation stays in
    slack: float  # the rise that counts for nothing
    threshold: float  # the excess over the slack, summed over blocks, that raises the alarm
    least_spread: float  # in the signal's unit; keeps a trifle in a steady signal from counting

    def watch(self, state: State, rows: Ints, signal: Floats, pace: Floats) -> Events:
        """Advance the detectors in `rows` (sorted) by one entry each, skipping undefined ones.

        `pace` is the most evidence that a block of such entries can give, however large the rise.
        """
        entries = np.flatnonzero(np.isfinite(signal))
        if not len(entries):
            return Events(entries, np.empty(0, dtype=bool), np.empty(0), np.empty(0))
        rows, signal = rows[entries], signal[entries]
        centre, spread = baseline.follow(state, rows, signal, self.per_block)
        rise = (signal - centre) / np.maximum(spread, self.least_spread)
        gain = np.nan_to_num((rise - self.slack) / self.threshold)
        gain = np.clip(gain, -_FASTEST_RECOVERY, pace[entries]) / self.per_block
        flips, raised = _accumulate(state, rows, np.ceil(gain / _GRAIN) * _GRAIN)
        return Events(entries[flips], raised, centre[flips], signal[flips])


def _accumulate(state: State, rows: Ints, gain: Floats) -> tuple[Ints, Bools]:
    """Add up the evidence. Returns the entries at which an alarm flips, and to what."""
    starts, lengths = runs(rows)
    evidence = _bounded_sums(state["evidence"][rows], gain, ranges(0 * starts, lengths))
    state["evidence"][rows[starts]] = evidence[starts + lengths - 1]

    at_bound = np.flatnonzero((evidence == 0) | (evidence == 1))
    rows, active = rows[at_bound], evidence[at_bound]
    flips = active != np.where(changes(rows), state["active"][rows], np.roll(active, 1))
    starts, lengths = runs(rows)
    state["active"][rows[starts]] = active[starts + lengths - 1]
    return at_bound[flips], active[flips] == 1


def _bounded_sums(initial: Floats, gain: Floats, position: Ints) -> Floats:
    """Running sums held within [0, 1], which start afresh wherever `position` is 0.

    Two steps of the form "add, then clip" make one of the same form, so each pass doubles the
    number of steps that an entry has absorbed.
    """
    gain, low, high = gain.copy(), np.zeros_like(gain), np.ones_like(gain)
    for power in range(int(position.max()).bit_length()):
        later = np.flatnonzero(position >= 1 << power)
        earlier = later - (1 << power)
        bounds = np.stack([low[earlier], high[earlier]]) + gain[later]
        low[later], high[later] = np.clip(bounds, low[later], high[later])
        gain[later] += gain[earlier]
    return np.clip(initial + gain, low, high)
