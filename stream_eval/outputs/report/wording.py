"""Numbers, times and lists as a reader wants them. An undefined value is a dash."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime

UNDEFINED = "–"


def number(value: float | None, digits: int = 4) -> str:
    """A value in the data's unit, which may be of any size.

    >>> [number(value) for value in (12071.51, -1.68, 0.0, 3.2e-7, None)]
    ['12,072', '−1.680', '0', '3.20e−07', '–']
    """
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if value == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(value)))
    form = f",.{max(0, digits - 1 - magnitude)}f" if -4 <= magnitude < 10 else ".2e"
    return format(value, form).replace("-", "−")


def ratio(value: float | None, places: int = 3) -> str:
    return UNDEFINED if value is None else f"{value:,.{places}f}".replace("-", "−")


def percent(value: float | None) -> str:
    """
    >>> [percent(value) for value in (0.0488, -0.231, 12.5)]
    ['4.9%', '−23%', '1,250%']
    """
    return UNDEFINED if value is None else ratio(100 * value, int(abs(value) < 0.1)) + "%"


def count(amount: int | None, noun: str = "") -> str:
    """
    >>> count(1, "pair"), count(9200, "pair"), count(2, "series"), count(7)
    ('1 pair', '9,200 pairs', '2 series', '7')
    """
    ending = "s" if noun and amount != 1 and not noun.endswith("s") else ""
    return f"{int(amount or 0):,} {noun}{ending}".strip()


def moment(time: datetime | int | None) -> str:
    if isinstance(time, datetime):
        return f"{time:%Y-%m-%d %H:%M %Z}"
    return UNDEFINED if time is None else f"step {time}"


def listing(items: Sequence[str], most: int = 4) -> str:
    """
    >>> listing(["a"]), listing(["a", "b", "c"]), listing(["a", "b", "c"], most=1)
    ('a', 'a, b and c', 'a and 2 more')
    """
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def ranges(numbers: Iterable[int]) -> list[str]:
    """
    >>> ranges([-2, -1, 1, 2, 3, 7])
    ['−2 to −1', '1–3', '7']
    """
    runs: list[list[int]] = []
    for value in sorted(numbers):
        if runs and runs[-1][1] == value - 1:
            runs[-1][1] = value
        else:
            runs.append([value, value])
    return [
        (" to " if run[0] < 0 else "–").join(ratio(end, 0) for end in dict.fromkeys(run))
        for run in runs
    ]
