"""Limits on input, set above real use. Past one, a record is refused with its name."""

from pydantic import Field, PositiveInt

from stream_eval.settings.section import Section


class Limits(Section):
    # Checked as a message is decoded.
    message_bytes: PositiveInt = 1 << 20
    request_bytes: PositiveInt = 64 << 20
    trajectory: PositiveInt = 20_000
    name_length: PositiveInt = 256
    labels: PositiveInt = 32
    quantiles: PositiveInt = 128

    # Checked against the state.
    series: PositiveInt = 2_000_000
    models: PositiveInt = 10_000
    horizon: PositiveInt = Field(default=100_000, le=1_000_000)
    pending: PositiveInt = 1_000_000
    label_sets: PositiveInt = 2_000_000
    quantile_sets: PositiveInt = 256
