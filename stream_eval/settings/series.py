"""Settings that say how a series is scored. Each can be overridden by series pattern."""

from datetime import timedelta
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field

from stream_eval.settings.section import Section, as_list
from stream_eval.timegrid import Span

EVERYTHING = "all"


def _span(value: Any) -> str:
    if isinstance(value, timedelta):
        for unit, size in (("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)):
            count, rest = divmod(value, timedelta(milliseconds=size))
            if not rest:
                return _span(f"{count}{unit}")
    return str(Span.parse(str(value)))


def _positive_span(value: Any) -> str:
    text = _span(value)
    if not Span.parse(text).count:
        raise ValueError("must be longer than zero")
    return text


def _window(value: Any) -> str:
    return EVERYTHING if value == EVERYTHING else _positive_span(value)


def _timezone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone such as Europe/Berlin or UTC") from None


def _country(code: str) -> str:
    import holidays  # slow to import, and few users set a country

    country, _, region = code.upper().partition("-")
    try:
        holidays.country_holidays(country, subdiv=region or None)
    except NotImplementedError:
        raise ValueError(
            f"no holidays are known for {code!r}; try a code like DE or DE-BY"
        ) from None
    return code.upper()


SpanText = Annotated[str, BeforeValidator(_span)]
PositiveSpanText = Annotated[str, BeforeValidator(_positive_span)]
Windows = Annotated[
    tuple[Annotated[str, BeforeValidator(_window)], ...],
    BeforeValidator(as_list),
    AfterValidator(lambda windows: tuple(dict.fromkeys(windows))),
]


class SeriesSettings(Section):
    """A span with no unit, such as `window = 168`, counts steps."""

    step: PositiveSpanText | None = None
    timezone: Annotated[str, AfterValidator(_timezone)] | None = None
    window: Windows = Field(default=("168",), min_length=1, max_length=8)
    lateness: SpanText = "4"
    season: PositiveSpanText | None = None
    block: int = Field(default=96, ge=48, le=4096)
    range: float | None = Field(default=None, gt=0)
    actuals_delay: SpanText = "0"
    cost_under: float = Field(default=1, ge=0)
    cost_over: float = Field(default=1, ge=0)
    country: Annotated[str, AfterValidator(_country)] | None = None
    resample: Literal["sum", "mean"] | None = None
    overdue: PositiveSpanText | None = None
    idle: PositiveSpanText | None = None


class Override(SeriesSettings):
    """Settings for the series whose names match a shell-style pattern."""

    match: str
