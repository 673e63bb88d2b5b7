"""Messages name their remedies as flags. A caller in Python needs them as keywords."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from stream_eval.errors import InputError

_REWRITES = (
    (r" \(--[a-z-]+\)|, --where .*", ""),
    (r"--map ([\w.]+)=(?:'([^']*)'|([^\s,]*))", r'map={"\1": "\2\3"}'),
    (r"--date-order", "--date_order"),
    (r"--issue-time", "issue_time"),
    (r"--(timezone|step|decimal|date_order) ([\w/+-]+)", r'\1="\2"'),
)


def as_keywords(message: str) -> str:
    """
    >>> as_keywords("add --map series='Store no' or --date-order dmy")
    'add map={"series": "Store no"} or date_order="dmy"'
    """
    for pattern, replacement in _REWRITES:
        message = re.sub(pattern, replacement, message)
    return message


@contextmanager
def errors_in_keywords() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.args = (as_keywords(str(error)),)
        raise
