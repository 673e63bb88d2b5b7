"""Rewrite dates as people spell them, such as `31.12.2026 11:00 PM`, in ISO form."""

from collections.abc import Sequence

import polars as pl

from stream_eval.errors import InputError
from stream_eval.inputs.cells import is_text, per_distinct, tidy

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ZONES = {"UTC": "Z", "GMT": "Z", "CET": "+01:00", "CEST": "+02:00"}
_YEAR = r"([12]\d{3})"
_END = r"(?:,? +|T|$)"

# Applied in order to upper-case text, each a pattern and its replacement.
_REWRITES = (
    # An interval stands for its start.
    (r"^(.{7,}?) (?:-|–|TO) \d.*$", "$1"),
    (r"^(\d{4}-\d\d-\d\d[^/]*)/\d{4}-.*$", "$1"),
    (r"^(.{8,} \d\d?:\d\d)–\d.*$", "$1"),
    (r"^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\.?,? ", ""),
    *((rf" ?\(?{name}\)?$", offset) for name, offset in _ZONES.items()),
    *(
        rewrite
        for number, month in enumerate(map(str.upper, _MONTHS), 1)
        for rewrite in (
            (rf"^(\d\d?)\.?[ -]{month}[A-Z]*\.?[ -]{_YEAR}", f"${{2}}-{number}-${{1}}"),
            (rf"^(\d\d?)-{month}-([0-6]\d){_END}", f"20${{2}}-{number}-${{1}} "),
            (rf"^{month}[A-Z]*\.? (\d\d?),? {_YEAR}", f"${{2}}-{number}-${{1}}"),
            (rf"^{month}[A-Z]*\.?[ -]{_YEAR}$", f"${{1}}-{number}-1"),
        )
    ),
    *((rf"^{_YEAR}[ -]?Q{n}$", f"${{1}}-{3 * n - 2}-1") for n in (1, 2, 3, 4)),
    (rf"^{_YEAR}[-/M](\d\d)$", "${1}-${2}-1"),
    (rf"^{_YEAR}[/.年](\d\d?)[/.月](\d\d?)日?", "${1}-${2}-${3}"),
    (r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)(T|$)", "${1}-${2}-${3}${4}"),
    (r"T(\d\d):?(\d\d):?(\d\d)", "T${1}:${2}:${3}"),
    # A year of two digits is in 1970 to 2069.
    (rf"^(\d\d?[./]\d\d?[./])([0-6]\d){_END}", "${1}20${2} "),
    (rf"^(\d\d?[./]\d\d?[./])([7-9]\d){_END}", "${1}19${2} "),
    (r",? +", " "),
    (r" 12(:[\d:.]+) ?AM", " 0$1"),
    *((rf" 0?{hour}(:[\d:.]+) ?PM", f" {hour + 12}$1") for hour in range(1, 12)),
    (r" ?[AP]M| $", ""),
)
_YEAR_LAST = rf"^(\d\d?)([-./])(\d\d?)[-./]{_YEAR}"
_ORDERS = {"dmy": "${4}-${3}-${1}", "mdy": "${4}-${1}-${3}"}
_ISO = r"^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-][\d:]+)?)?$"
_DATE = r"^\d{4}-\d\d?-\d\d?(?:$|[T ])"

_SPREADSHEET_1970 = 25_569
_SPREADSHEET_DAYS = (32_874, 54_789)  # 1990 to 2050
_YEARS_AND_PERIODS = (190_001, 210_000)  # 202401 is a month, or a week


def to_iso(columns: Sequence[pl.Series], order: str | None) -> list[pl.Series]:
    """Respell a table's columns of text. With no `order`, their dates must show it."""
    spelled = [c if _is_iso(c) else per_distinct(c, _respell).to_series() for c in columns]
    if all(new is old for new, old in zip(spelled, columns, strict=True)):
        return spelled
    order = order or _date_order(pl.concat(c.cast(pl.String).unique() for c in spelled))
    return [column.cast(pl.String).str.replace(_YEAR_LAST, _ORDERS[order]) for column in spelled]


def from_numbered_days(column: pl.Series, step: str | None) -> pl.Series:
    """Respell numbers that are all years, all months like 202401, or all a spreadsheet's days."""
    numbers = (column.cast(pl.String) if is_text(column) else column).cast(pl.Float64, strict=False)
    if 2 * numbers.count() <= column.count():
        return column
    is_whole = (numbers % 1 == 0).all()
    if step and step.endswith("y") and is_whole and numbers.is_between(1000, 2999).all():
        return column.cast(pl.String).str.replace(r"^(\d{4})$", "$1-01-01")
    if is_whole and numbers.is_between(*_YEARS_AND_PERIODS).all():
        if step is None and (numbers % 100).is_between(1, 53).all():
            raise InputError(
                f"{column.name}: {numbers.drop_nulls()[0]:.0f} may be a year and a month or a step "
                "number: say which with --step 1mo or --step 1"
            )
        if step and step.endswith("mo"):
            return column.cast(pl.String).str.replace(r"^(\d{4})(\d\d)$", "${1}-${2}-01")
    if not numbers.is_between(*_SPREADSHEET_DAYS).all():
        return column
    if step is None and is_whole:
        raise InputError(
            f"{column.name}: {numbers.drop_nulls()[0]:.0f} may be a spreadsheet's date or a step "
            "number: say which with a step such as --step 1d, or with --step 1"
        )
    seconds = ((numbers - _SPREADSHEET_1970) * 86_400).round().cast(pl.Int64)
    times = (seconds * 1000).cast(pl.Datetime("ms")).dt.to_string("%F" if is_whole else "%F %T")
    return times.fill_null(column.cast(pl.String))


def looks_like_time(column: pl.Series) -> pl.Series:
    """Whether each cell that is not missing is a date in some spelling."""
    text = tidy(column).drop_nulls()
    # Eight digits alone are more often a count or a name than a date.
    dated = text.str.contains(r"\d\d") & ~text.str.contains(r"^[-+]?\d*[.,]?\d*$")
    if not dated.any() or _is_iso(text.filter(dated)):
        return dated
    spelled = _respell(text).to_series()
    return dated & (spelled.str.contains(_DATE) | spelled.str.contains(_YEAR_LAST))


def _is_iso(column: pl.Series) -> bool:
    return column.cast(pl.String).str.contains(_ISO).all()


def _respell(cells: pl.Series) -> pl.DataFrame:
    text = tidy(cells).str.to_uppercase()
    for pattern, replacement in _REWRITES:
        text = text.str.replace_all(pattern, replacement)
    is_date = text.str.contains(_DATE) | text.str.contains(_YEAR_LAST)
    return text.zip_with(is_date.fill_null(True), cells.cast(pl.String)).to_frame()


def _date_order(texts: pl.Series) -> str:
    dates = texts.filter(texts.str.contains(_YEAR_LAST)).sort()
    parts = dates.str.extract_groups(_YEAR_LAST).struct.unnest()
    first, second = parts["1"].cast(pl.Int8), parts["3"].cast(pl.Int8)
    day_first, month_first = (first > 12).any(), (second > 12).any()
    if day_first != month_first:
        return "dmy" if day_first else "mdy"
    # No country puts the month first and writes dots.
    if not day_first and ((parts["2"] == ".") | (first == second)).all():
        return "dmy"
    example = dates.filter((first != second) | day_first)[0]
    raise InputError(
        f"cannot tell whether the day or the month comes first in {example!r}: "
        "add --date-order dmy or --date-order mdy"
    )
