"""The definition of a record. It validates every message and gives the JSON Schema.

Records are TypedDicts because pydantic builds those several times faster than model instances.
"""

import json
from typing import Annotated, Any, NotRequired, TypeAlias, get_args

from pydantic import AfterValidator, ConfigDict, Field, Tag, TypeAdapter, with_config
from pydantic.json_schema import GenerateJsonSchema
from typing_extensions import TypedDict

from stream_eval.messages.mapping import FieldMap
from stream_eval.records import Kind
from stream_eval.settings.limits import Limits

Record: TypeAlias = dict[str, Any]

_STRICT = ConfigDict(strict=True, allow_inf_nan=False, loc_by_alias=False)
_TIME = "RFC 3339, a date, or an epoch number in the configured unit."
# Checked once per different time in a batch, which is far cheaper than once per message.
TIME_TEXT = (
    r"^[12][0-9]{3}-[0-9]{2}-[0-9]{2}"
    r"([Tt ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]{1,9})?)?"
    r"([Zz]|[+-]([01][0-9]|2[0-3])(:?[0-5][0-9])?)?)?$"
)
_HAS_FORECAST = {"anyOf": [{"required": [name]} for name in ("value", "values", "quantiles")]}


def record_model(kind: Kind, limits: Limits, fields: FieldMap) -> TypeAdapter[Any]:
    """The model of one kind of record, within these limits and with its fields where mapped."""
    name, label = _name(limits), _label(limits)
    epoch = Annotated[int, Field(ge=-(2**63), lt=2**63)]
    time = _first_of(Annotated[str, Field(json_schema_extra={"pattern": TIME_TEXT})], epoch, float)
    level = Annotated[float, Field(gt=0, lt=1)]
    numbers = Annotated[list[float], _length(1, limits.trajectory), Field(fail_fast=True)]
    at_level = _first_of(float, numbers)
    quantiles = _table(level, at_level, limits.quantiles)
    labels = _table(name, label, limits.labels)

    def required(field: str, shape: Any, description: str) -> Any:
        return Annotated[shape, fields.source(field), Field(description=description)]

    def optional(field: str, shape: Any, description: str) -> Any:
        return NotRequired[required(field, shape | None, description)]

    shared = {
        "series": required("series", name, "What is forecast. A number is read as text."),
        "labels": optional("labels", labels, "Names and values to slice scores by."),
    }
    for field, table, _ in fields.entries(kind):
        shared[field] = optional(field, label if table == "labels" else at_level, "")
    if kind == "actuals":
        actual = {
            "time": required("time", time, _TIME),
            "value": required("actual", float | None, "Null: not observed, or withdrawn."),
            "as_of": optional("as_of", time, f"When it was known; the greatest stands. {_TIME}"),
            "price": optional("price", float, "The weight of an error in the cost."),
        }
        return _model("Actual", shared | actual)
    prediction = {
        "model": required("model", name, "What made the forecast."),
        "issue_time": required("issue_time", time | None, f"{_TIME} Null: unknown."),
        "target_time": required("target_time", time, f"A trajectory's first target. {_TIME}"),
        "value": optional("value", float, "The point forecast."),
        "values": optional("values", numbers, "A trajectory: forecasts one step apart."),
        "quantiles": optional(
            "quantiles",
            quantiles,
            "By level in (0, 1); lists in a trajectory. 0.5 can be the value.",
        ),
    }
    return _model("Prediction", shared | prediction, _HAS_FORECAST)


def key_model(limits: Limits, fields: FieldMap) -> TypeAdapter[Any]:
    """The model of `{"$key": key}`, for a series that is named by the message's key."""
    return _model("Key", {"series": Annotated[_name(limits), fields.source_in_key()]})


def json_schema(kind: Kind | None, limits: Limits) -> dict[str, Any]:
    """The schema of one kind of message, or of either, with the fields' own names."""
    kinds = [kind] if kind else get_args(Kind)
    schemas = [record_model(each, limits, FieldMap({})).json_schema() for each in kinds]
    dialect = {"$schema": GenerateJsonSchema.schema_dialect}
    return dialect | (schemas[0] if kind else {"anyOf": schemas})


def _model(title: str, fields: dict[str, Any], rule: Any = None) -> TypeAdapter[Any]:
    shape = TypedDict(title, fields)  # type: ignore[misc]
    return TypeAdapter(with_config(_STRICT | ConfigDict(json_schema_extra=rule))(shape))


def _name(limits: Limits) -> Any:
    number = Annotated[int, Field(ge=-(2**63), lt=2**64), AfterValidator(str)]
    return _first_of(Annotated[str, _length(1, limits.name_length)], number)


def _label(limits: Limits) -> Any:
    flag_or_number = Annotated[bool | float, AfterValidator(json.dumps)]
    return _first_of(_name(limits), Annotated[str, _length(0, 0)], flag_or_number) | None


def _first_of(*shapes: Any) -> Any:
    """A union that is tried in order. The empty tags keep type names out of an error's path."""
    union, *others = (Annotated[shape, Tag("")] for shape in shapes)
    for other in others:
        union |= other
    return Annotated[union, Field(union_mode="left_to_right")]


def _table(key: Any, value: Any, most: int) -> Any:
    return Annotated[dict[key, value], _length(0, most)]


def _length(least: int, most: int) -> Any:
    return Field(min_length=least or None, max_length=most)
