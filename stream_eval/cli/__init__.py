"""The `stream-eval` command. Each subcommand imports its heavy parts only when it runs."""

import atexit
import gc
import sys
from importlib import import_module

import typer

from stream_eval.errors import StreamEvalError, UnavailableError

_COMMANDS = ("demo", "score", "predictability", "serve", "publish", "schema")
_BAD_INPUT, _UNAVAILABLE = 2, 3


def main() -> None:
    atexit.register(gc.freeze)  # spares the exit a last collection, which is slow after a big file
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback(help="Score forecasts, and tell harder data from a worse model.")(lambda: None)
    asked_for = [name for name in _COMMANDS if name in sys.argv[1:2]]
    for name in asked_for or _COMMANDS:
        app.command()(getattr(import_module(f"{__name__}.{name}"), name))
    try:
        app(prog_name="stream-eval")
    except StreamEvalError as error:
        from stream_eval.outputs.terminal import printable  # the message may quote a user's cell

        print(printable(f"error: {error}"), file=sys.stderr)
        sys.exit(_UNAVAILABLE if isinstance(error, UnavailableError) else _BAD_INPUT)
