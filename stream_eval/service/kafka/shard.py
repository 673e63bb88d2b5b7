"""The state of one journal partition. It follows from the entries alone, so a replay repeats it."""

from dataclasses import dataclass, field
from typing import NamedTuple, get_args

import numpy as np
import polars as pl

from stream_eval.arrays import Array, Ints, runs
from stream_eval.engine import Engine
from stream_eval.messages import message_outcomes
from stream_eval.records import FIRST_REJECTION, Kind, Outcome
from stream_eval.service.journal_entry import Entry
from stream_eval.service.kafka.envelopes import combine, unwrap
from stream_eval.timegrid import BEGINNING, END

KINDS: tuple[Kind, ...] = get_args(Kind)


class Verdicts(NamedTuple):
    """What became of the messages of one kind."""

    outcomes: Array
    rejected: pl.DataFrame  # envelopes, with `outcome` and `detail`


@dataclass
class Shard:
    engine: Engine
    offset: int = 0  # of the next entry
    safe: int = BEGINNING
    # The last offset taken from each input partition. Whatever comes again, because a reader died
    # before its commit or woke after its eviction, lies at or below its mark.
    marks: dict[int, int] = field(default_factory=dict)
    held: dict[Kind, list[pl.DataFrame]] = field(default_factory=dict)  # not yet safe
    earliest_held: int = END

    def admit(self, entry: Entry) -> None:
        for kind in KINDS:
            if (envelopes := getattr(entry, kind)) is not None:
                self.hold(kind, self._unseen(envelopes))
        self.safe = max(self.safe, entry.time)

    def hold(self, kind: Kind, envelopes: pl.DataFrame) -> None:
        if envelopes.is_empty():
            return
        earliest = int(envelopes["arrival"].to_numpy().min())
        self.earliest_held = min(self.earliest_held, earliest)
        self.held.setdefault(kind, []).append(envelopes)

    def release(self) -> dict[Kind, Verdicts]:
        """Apply what is safe, in order of arrival."""
        verdicts = self._apply(self._take_safe()) if self.earliest_held < self.safe else {}
        self.engine.drop_idle(self.safe)
        return verdicts

    def _unseen(self, envelopes: pl.DataFrame) -> pl.DataFrame:
        sources, positions = envelopes["source"].to_numpy(), envelopes["position"].to_numpy()
        unseen = np.empty(len(sources), bool)
        for start, length in zip(*runs(sources), strict=True):
            source, run = int(sources[start]), slice(start, start + length)
            mark = self.marks.get(source, -1)
            unseen[run] = positions[run] > mark
            self.marks[source] = max(mark, int(positions[run][-1]))
        # A record that was written long after its timestamp arrives now, not in the past.
        arrivals = envelopes["arrival"].to_numpy().clip(min=self.safe - 1)
        envelopes = envelopes.with_columns(arrival=arrivals)
        return envelopes if unseen.all() else envelopes.filter(unseen)

    def _take_safe(self) -> dict[Kind, pl.DataFrame]:
        held, self.held, self.earliest_held = self.held, {}, END
        taken = {}
        for kind, frames in held.items():
            envelopes = combine(frames)
            arrivals = envelopes["arrival"].to_numpy()
            # Stable, so each source stays in the order of its offsets.
            order = np.lexsort((envelopes["source"].to_numpy(), arrivals))
            cut = np.count_nonzero(arrivals < self.safe)
            self.hold(kind, envelopes[order[cut:]])
            if cut:
                taken[kind] = envelopes[order[:cut]]
        return taken

    def _apply(self, taken: dict[Kind, pl.DataFrame]) -> dict[Kind, Verdicts]:
        unwrapped = {kind: unwrap(envelopes) for kind, envelopes in taken.items()}
        receipt = self.engine.apply(**{kind: rows for kind, (rows, _) in unwrapped.items()})
        self.engine.settle()
        return {
            kind: self._judge(taken[kind], messages, getattr(receipt, kind))
            for kind, (_, messages) in unwrapped.items()
        }

    def _judge(self, envelopes: pl.DataFrame, messages: Ints, row_outcomes: Array) -> Verdicts:
        outcomes = np.zeros(len(envelopes), np.uint8)
        if "outcome" in envelopes.columns:
            outcomes[:] = envelopes["outcome"].fill_null(0)
        applied, codes = message_outcomes(messages, row_outcomes)
        outcomes[applied] = codes
        refused = np.flatnonzero(outcomes >= FIRST_REJECTION)
        if not len(refused):
            return Verdicts(outcomes, pl.DataFrame())
        rejected = envelopes[refused].with_columns(outcome=outcomes[refused])
        reasons = {code: self.engine.explain(Outcome(code)) for code in np.unique(codes).tolist()}
        explained = pl.col("outcome").replace_strict(reasons, default=None, return_dtype=pl.String)
        return Verdicts(outcomes, rejected.with_columns(detail=pl.coalesce("^detail$", explained)))
