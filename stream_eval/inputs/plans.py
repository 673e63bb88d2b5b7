"""Decide what each column of a table means, from its layout and the user's mapping."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import lru_cache
from typing import Literal, TypeAlias

from stream_eval.errors import InputError
from stream_eval.inputs.layouts import (
    BOOKKEEPING,
    CONTRACT,
    LAYOUTS,
    Layout,
    model_level,
    own_level,
    plain,
)
from stream_eval.records import DEFAULT_SERIES, Kind

Content: TypeAlias = Literal["number", "time", "text"]
Pairs: TypeAlias = tuple[tuple[str, str], ...]

NAME_FIELDS = ("series", "model")
ZONED_FIELDS = ("time", "issue_time")  # those that are placed on the calendar
TIME_FIELDS = (*ZONED_FIELDS, "as_of")
_MAPPABLE = (*CONTRACT.fields, "values", "quantiles")
_OF_PREDICTIONS = ("model", "issue_time", "horizon", "value")
_OF_ACTUALS = ("as_of", "price")


@dataclass
class Forecast:
    """The columns that hold one model's predictions, or those of the model each row names."""

    model: str | None = None
    value: str | None = None
    levels: dict[float, str] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return [*filter(None, [self.value]), *self.levels.values()]


@dataclass
class Plan:
    layout: Layout
    fields: dict[str, str]  # field -> column; `time` is also a prediction's target time
    labels: dict[str, str]  # label -> column
    forecasts: list[Forecast]
    actuals: dict[str | None, str]  # series, or None for the one each row names -> column
    unused: list[str]
    inferred: bool  # whether it rests on what the columns hold, and not on their names alone

    @property
    def numbers(self) -> list[str]:
        columns = [column for forecast in self.forecasts for column in forecast.columns]
        prices = [self.fields["price"]] if "price" in self.fields else []
        return list(dict.fromkeys([*columns, *self.actuals.values(), *prices]))

    @property
    def doubtful(self) -> list[str]:
        """The unused columns, and the models that stand beside one with a name like `forecast`."""
        models = [forecast.value for forecast in self.forecasts if forecast.value]
        others = [name for name in models if plain(name) not in CONTRACT.fields["value"].split()]
        return self.unused + (others if len(others) < len(models) else [])

    def columns(self, fields: Iterable[str]) -> list[str]:
        return [self.fields[name] for name in fields if name in self.fields]

    def without_actuals(self) -> "Plan":
        fields = {name: self.fields[name] for name in self.fields if name not in _OF_ACTUALS}
        return replace(self, fields=fields, actuals={})


@lru_cache(maxsize=256)
def make_plan(
    columns: tuple[tuple[str, Content], ...],
    kind: Kind,
    mapping: Pairs,
    label_columns: tuple[str, ...],
    infer: bool,
) -> Plan:
    """`infer` lets a column whose name says nothing be taken for what it holds."""
    picker = _Picker(dict(columns), dict(mapping))
    fields = picker.pick_fields(kind, infer)
    labels = picker.pick_labels(label_columns)
    value, actual = fields.pop("value", None), fields.pop("actual", None)
    forecasts: list[Forecast] = []
    if kind == "actuals":
        actuals = picker.actuals(actual or value, "series" in fields, infer)
    else:
        # One mapping may name the same column for both, as it is in two files.
        actuals = {None: actual} if actual is not None and actual != value else {}
        wide = infer or bool(actuals) or picker.layout.column_per_model
        forecasts = picker.forecasts(value, wide and "model" not in fields, bool(actuals))
    if not actuals:
        picker.free += [fields.pop(name) for name in _OF_ACTUALS if name in fields]
    return Plan(picker.layout, fields, labels, forecasts, actuals, picker.free, picker.inferred)


def find_column(name: str, columns: Iterable[str]) -> str | None:
    """The column of this name, exactly or else in any letter case and spacing."""
    columns = list(columns)
    return name if name in columns else _only([c for c in columns if plain(c) == plain(name)])


def no_such_column(name: str, columns: list[str]) -> InputError:
    close = get_close_matches(name, columns, 1)
    hint = f"; did you mean {close[0]!r}?" if close else ""
    return InputError(f"there is no column {name!r} among {listed(columns)}{hint}")


def _only(matches: list[str]) -> str | None:
    if len(matches) > 1:
        raise InputError(f"the columns {listed(matches)} have the same name: rename one")
    return matches[0] if matches else None


def listed(names: Iterable[str], most: int = 12) -> str:
    """
    >>> listed(["a", "b", "c"], 2)
    "'a', 'b' and 1 more"
    """
    shown = [repr(name[:100]) for name in names]
    more = len(shown) - most
    return ", ".join(shown[:most]) + (f" and {more} more" if more > 0 else "")


class _Picker:
    """Hands out a table's columns, and keeps those that nothing has claimed in `free`."""

    def __init__(self, contents: dict[str, Content], mapping: dict[str, str]) -> None:
        for name in mapping:
            if name.partition(".")[0] not in _MAPPABLE:
                raise InputError(f"cannot map {name!r}; the fields are {', '.join(_MAPPABLE)}")
        self.contents = contents
        self.mapping = mapping
        self.inferred = False
        present = {plain(column) for column in contents}
        self.layout = next(one for one in LAYOUTS if present.issuperset(one.marks.split()))
        # One mapping serves both files, so a column that it names may be in the other.
        found = {name: find_column(column, contents) for name, column in mapping.items() if column}
        self.mapped = {name: column for name, column in found.items() if column is not None}
        self.taken = {
            *self.mapped.values(),
            *(find_column(part, contents) for part in self._joined_parts()),
        }
        self.free = [column for column in contents if column not in self.taken]

    def pick_fields(self, kind: Kind, infer: bool) -> dict[str, str]:
        names = {**CONTRACT.fields, **self.layout.fields}
        times = ["target_time", "time"]
        fields = {name: self.mapped[name] for name in names if name in self.mapped}
        if kind == "actuals":
            times.reverse()
            names = {**names, "value": "value", "model": "", "issue_time": ""}
            fields = {name: fields[name] for name in fields if name not in _OF_PREDICTIONS}
            ignored = {self.mapped[name] for name in self.mapped if name not in fields}
            taken = self.taken - ignored | set(fields.values())
            self.free = [column for column in self.contents if column not in taken]
        for name in names:
            settled = name in fields or self.mapping.get(name) == ""
            if not settled and (column := self._named(names[name])) is not None:
                fields[name] = column
        found = [fields.pop(name) for name in times if name in fields]
        if not found and (not infer or len(found := self._free("time")) != 1):
            raise self._missing(times[0], "the times")
        self.free += [column for column in found[1:] if column not in self.mapped.values()]
        fields["time"] = self._claim(found[0])
        if kind == "actuals" and fields.keys() & {"price", "value", "actual"} == {"price"}:
            self.free.append(fields.pop("price"))  # the price is what was observed
        return fields

    def pick_labels(self, wanted: Iterable[str]) -> dict[str, str]:
        found = {name: find_column(name, self.contents) for name in wanted}
        found |= {c.removeprefix("labels."): c for c in self.free if c.startswith("labels.")}
        found |= {n[len("labels.") :]: c for n, c in self.mapped.items() if n.startswith("labels.")}
        return {name: self._claim(column) for name, column in found.items() if column is not None}

    def forecasts(self, value: str | None, wide: bool, beside_actuals: bool) -> list[Forecast]:
        levels = [(own_level(name), column) for name, column in self.mapped.items()]
        levels += [(own_level(c) or self.layout.levels.get(plain(c)), c) for c in self.free]
        own = {level: self._claim(column) for level, column in reversed(levels) if level}
        if wide and not own and value is not None and self._is_a_models_name(value, beside_actuals):
            self.free.insert(0, value)
            self.contents[value] = "number"  # whatever its cells look like
            value = None
        if wide and own and value is None and len(numbers := self._free("number")) == 1:
            value = self._claim(numbers[0])
        if value is not None or own:
            return [Forecast(self.layout.model, value, own)]
        if not wide or self.mapping.get("value") or not self._free("number"):
            raise self._missing("value", "the predictions")
        columns = {self._claim(column): model_level(column) for column in self._free("number")}
        models = {name: Forecast(name, c) for c, (name, level) in columns.items() if level is None}
        spellings = {plain(name): name for name in models}
        for column, (name, level) in columns.items():
            if level is not None:
                name = name if name in models else spellings.setdefault(plain(name), name)
                models.setdefault(name, Forecast(name)).levels[level] = column
        return list(models.values())

    def actuals(self, actual: str | None, long: bool, infer: bool) -> dict[str | None, str]:
        if actual is not None:
            return {None: actual}
        numbers = self._free("number") if infer and not self.mapping.get("actual") else []
        if len(numbers) == 1:
            return {None if long else DEFAULT_SERIES: self._claim(numbers[0])}
        if not numbers or long:
            raise self._missing("actual", "the actuals")
        return {column.strip(): self._claim(column) for column in numbers}

    def _joined_parts(self) -> list[str]:
        return [part for text in self.mapped.values() if "+" in text for part in text.split("+")]

    def _is_a_models_name(self, column: str, beside_actuals: bool) -> bool:
        """`forecast` is one model of a wide table beside the actuals, or `forecast-lo-80`."""
        if "value" in self.mapped or plain(column) == "value" or self.layout.model:
            return False
        return beside_actuals or column.strip() in (model_level(other)[0] for other in self.free)

    def _named(self, names: str) -> str | None:
        for name in names.split():
            if (column := _only([c for c in self.free if plain(c) == name])) is not None:
                return self._claim(column)
        return None

    def _free(self, content: Content) -> list[str]:
        self.inferred = True
        found = [column for column in self.free if self.contents[column] == content]
        return [c for c in found if content == "time" or not BOOKKEEPING.fullmatch(plain(c))]

    def _claim(self, column: str) -> str:
        if column in self.free:
            self.free.remove(column)
        return column

    def _missing(self, name: str, meaning: str) -> InputError:
        if self.mapping.get(name):
            return no_such_column(self.mapping[name], list(self.contents))
        return InputError(
            f"cannot tell which column holds {meaning} among {listed(self.contents)}: "
            f"name it with --map {name}=COLUMN"
        )
