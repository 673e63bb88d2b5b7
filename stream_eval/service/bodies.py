"""Cut the body of a POST into messages: a JSON array, JSON Lines, or one object."""

from codecs import BOM_UTF8
from itertools import pairwise

import numpy as np
from pydantic_core import from_json
from starlette.exceptions import HTTPException

MOST_MESSAGES = 1_000_000  # bounds the reply, which lists every rejection

_DEPTH_CHANGE = np.zeros(256, np.int8)
_DEPTH_CHANGE[list(b"[{")], _DEPTH_CHANGE[list(b"]}")] = 1, -1
_IS_MARK = bytes(byte in b'[]{},"' for byte in range(256))


def split_body(body: bytes) -> list[bytes]:
    r"""
    >>> split_body(b'[{"a": "],\\""},{"b": [NaN, 2]}]')
    [b'{"a": "],\\""}', b'{"b": [NaN, 2]}']
    >>> split_body(b'{"a": 1}\r\n\r\n{"a": 2')
    [b'{"a": 1}', b'{"a": 2']
    """
    body = body.removeprefix(BOM_UTF8).strip()
    if not body:
        raise HTTPException(400, "the body is empty; send a JSON array, JSON Lines or one object")
    first, _, rest = body.partition(b"\n")
    if rest and _is_one_value(first):
        return _lines(body)
    if body.startswith(b"["):
        return _elements(body)
    return _lines(body) if rest and not _is_one_value(body) else [body]


def _lines(body: bytes) -> list[bytes]:
    _check_count(body.count(b"\n") + 1)
    return list(filter(None, map(bytes.strip, body.split(b"\n"))))


def _is_one_value(body: bytes) -> bool:
    try:
        from_json(body)
    except ValueError:
        return False
    return True


def _elements(array: bytes) -> list[bytes]:
    """Find the outermost commas. A JSON parser would refuse all for the fault of one element."""
    unescaped = array.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    places = np.flatnonzero(np.frombuffer(unescaped.translate(_IS_MARK), np.bool_))
    marks = np.frombuffer(unescaped, np.uint8)[places]
    outside = ~np.logical_xor.accumulate(marks == ord('"'))
    depth = np.cumsum(_DEPTH_CHANGE[marks] * outside, dtype=np.int32)
    if depth[-1] or not depth[:-1].all() or not array.endswith(b"]"):
        raise HTTPException(400, "the body is not one JSON array: brackets or quotes do not match")
    commas = places[(marks == ord(",")) & outside & (depth == 1)]
    _check_count(len(commas) + 1)
    cuts = [0, *commas.tolist(), len(array) - 1]
    elements = [array[start + 1 : stop] for start, stop in pairwise(cuts)]
    return elements if len(commas) or elements[0].strip() else []


def _check_count(messages: int) -> None:
    if messages > MOST_MESSAGES:
        raise HTTPException(413, f"past the limit of {MOST_MESSAGES:,} records in one request")
