"""Wait for a condition instead of for a time."""

import time


def eventually(check, timeout=60, ignoring=()):
    """Call `check` until it returns something true. A failed assertion counts as "not yet"."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            result = check()
            assert result, f"{check.__name__} still gave {result!r} after {timeout} s"
            return result
        except (AssertionError, *ignoring):
            if time.monotonic() > deadline:
                raise
        time.sleep(0.1)
