"""Everything that can be read from engines, as polars frames."""

from stream_eval.tables.finishing import finish
from stream_eval.tables.tables import Tables

__all__ = ["Tables", "finish"]
