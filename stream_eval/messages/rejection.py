"""Why a message was refused, in words that name the field and the limit."""

from collections.abc import Mapping
from typing import NamedTuple

from pydantic import ValidationError

from stream_eval.records import Outcome

_LONGEST_QUOTE = 60
_LIMIT_OF: dict[type, str] = {str: "name_length", list: "trajectory"}  # a table has its own
_MARKS = ("", "[key]")  # what pydantic adds to the path of a union or a key


class Rejection(NamedTuple):
    message: int  # its position in the batch
    outcome: Outcome
    detail: str

    def moved(self, places: int) -> "Rejection":
        return Rejection(self.message + places, self.outcome, self.detail)


class RefusalError(Exception):
    """Raised for one message, and caught before it can harm the others."""

    def __init__(self, detail: str, outcome: Outcome = Outcome.MALFORMED) -> None:
        self.detail, self.outcome = detail, outcome

    def of(self, message: int) -> Rejection:
        return Rejection(message, self.outcome, self.detail)


def over_limit(what: str, limit: str, size: int) -> RefusalError:
    outcomes = {"labels": Outcome.LIMIT_LABELS, "quantiles": Outcome.LIMIT_QUANTILES}
    detail = f"{what}: past the limit of {size:,} (limits.{limit})"
    return RefusalError(detail, outcomes.get(limit, Outcome.LIMIT_SIZE))


def shorten(text: object) -> str:
    """Enough of a user's text to recognise it by."""
    text = str(text)
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"


def refusal_for(error: ValidationError, shown: Mapping[str, str]) -> RefusalError:
    """The first fault of a message. `shown` has the user's own name for each mapped field."""
    fault, *others = error.errors(include_url=False)
    if isinstance(fault["input"], list) and fault["type"] == "float_type" and others:
        # Of "a number or a list", the sender meant the list.
        fault = others[0] if others[0]["loc"][: len(fault["loc"])] == fault["loc"] else fault
    name, *inside = [str(part) for part in fault["loc"] if part not in _MARKS] or ["message"]
    field = ".".join([shown.get(name, name), *map(shorten, inside)])
    if fault["type"].endswith("too_long"):
        limit = _LIMIT_OF.get(type(fault["input"]), name)
        return over_limit(field, limit, fault["ctx"]["max_length"])
    if fault["type"] == "finite_number":
        return RefusalError(f"{field}: NaN and infinity are not values", Outcome.NON_FINITE)
    return RefusalError(f"{field}: {fault['msg'][0].lower()}{fault['msg'][1:]}")
