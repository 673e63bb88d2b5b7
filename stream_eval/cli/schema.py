"""`stream-eval schema`."""

import json
from typing import Annotated, Literal

from typer import Argument

from stream_eval.cli import options
from stream_eval.settings import load_settings


def schema(
    kind: Annotated[
        Literal["predictions", "actuals"] | None, Argument(help="One kind; by default either.")
    ] = None,
    config: options.Config = None,
) -> None:
    """Print the JSON Schema of the messages, within the configured limits.

    \b
    Example:
      stream-eval schema predictions > prediction.schema.json
    """
    from stream_eval.messages.models import json_schema

    print(json.dumps(json_schema(kind, load_settings(config).limits), indent=2))
