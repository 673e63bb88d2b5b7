"""The four kinds of panel that the dashboards use, and their variables."""

from collections.abc import Mapping
from string import ascii_uppercase
from typing import TypeVar

from grafana_foundation_sdk.builders import (
    common,
    dashboard,
    prometheus,
    stat,
    table,
    timeseries,
    trend,
)
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

_PROMETHEUS = style.DataSourceRef(type_val="prometheus", uid="prometheus")

_Panel = TypeVar("_Panel", stat.Panel, table.Panel, timeseries.Panel, trend.Panel)


def selected(*variables: str, **fixed: str) -> str:
    r"""Matchers for the chosen values of variables that are named after labels.

    Grafana escapes each value as a regular expression, and inside PromQL's backticks quotes and
    backslashes mean nothing more.

    >>> selected("series", kind="model")
    '{series=~`${series:regex}`, kind="model"}'
    """
    matchers = [f"{name}=~`${{{name}:regex}}`" for name in variables]
    matchers += [f'{name}="{value}"' for name, value in fixed.items()]
    return "{" + ", ".join(matchers) + "}"


def variable(label: str, source: str, *, many: bool = False) -> dashboard.QueryVariable:
    """A menu of the values that a label has in the `source` selector."""
    menu = (
        dashboard.QueryVariable(label)
        .label(label.capitalize())
        .datasource(_PROMETHEUS)
        .query(f"label_values({source}, {label})")
        .regex("/^[^`]*$/")  # a backtick would end the string in `selected`
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.NATURAL_ASC)
        .multi(many)
        .include_all(many)
    )
    built = menu.build()
    built.auto = built.auto_count = built.auto_min = None  # SDK defaults that only intervals have
    return menu.current(model.VariableOption(text="All", value="$__all")) if many else menu


def number(title: str, description: str, unit: str, query: str) -> stat.Panel:
    return (
        _described(stat.Panel(), title, description, unit)
        .span(4)
        .height(4)
        .color_mode(style.BigValueColorMode.NONE)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .with_target(_query(query).instant())
    )


def over_time(
    title: str, description: str, unit: str, lines: Mapping[str, str]
) -> timeseries.Panel:
    """`lines` maps a legend, such as "{{model}}", to its query."""
    panel = _described(timeseries.Panel(), title, description, unit).legend(_legend())
    for ref_id, (legend, query) in zip(ascii_uppercase, lines.items(), strict=False):
        panel.with_target(_query(query, ref_id).range().legend_format(legend))
    return panel


def curves(title: str, description: str, unit: str, query: str, x: str = "horizon") -> trend.Panel:
    """One line per model, over a numeric label. A bucket is drawn at its first number."""
    numbered = f'label_replace({query}, "{x}", "$1", "{x}", "[.]*(-?[0-9]+(?:[.][0-9]+)?).*")'
    x_column = f"{x}\\model"  # the name that the matrix gives it
    return (
        _described(trend.Panel(), title, description, unit)
        .legend(_legend())
        .with_target(_rows(numbered))
        .transformations(
            [
                _transform(
                    "groupingToMatrix",
                    rowField=x,
                    columnField="model",
                    valueField="Value",
                    emptyValue="null",
                ),
                _transform(
                    "convertFieldType",
                    conversions=[{"targetField": x_column, "destinationType": "number"}],
                ),
                _transform("sortBy", sort=[{"field": x_column}]),
                _transform("organize", renameByName={x_column: x}),
            ]
        )
        .x_field(x)
        .show_points(style.VisibilityMode.ALWAYS)
        .override_by_name(x, [model.DynamicConfigValue("unit", "none")])
    )


def listing(title: str, description: str, unit: str, columns: Mapping[str, str]) -> table.Panel:
    """A column per query, sorted by the first. Each series links to its own dashboard."""
    panel = _described(table.Panel(), title, description, unit)
    headings = {"Value": next(iter(columns))}  # Grafana adds the letter only if there are several
    for ref_id, (heading, query) in zip(ascii_uppercase, columns.items(), strict=False):
        panel.with_target(_rows(query, ref_id))
        headings[f"Value #{ref_id}"] = heading

    address = "/d/stream-eval-series?var-series=${__value.raw:percentencode}&${job:queryparam}"
    link = model.DynamicConfigValue("links", [{"title": "Open this series", "url": address}])
    return panel.override_by_name("series", [link]).transformations(
        [
            _transform("merge"),
            _transform(
                "organize",
                excludeByName={"Time": True},
                indexByName={"series": 0, "model": 1},
                renameByName=headings,
            ),
            _transform("sortBy", sort=[{"field": headings["Value"], "desc": True}]),
        ]
    )


def _described(panel: _Panel, title: str, description: str, unit: str) -> _Panel:
    return panel.title(title).description(description).unit(unit).datasource(_PROMETHEUS)


def _legend() -> common.VizLegendOptions:
    return common.VizLegendOptions().show_legend(True)


def _query(query: str, ref_id: str = "A") -> prometheus.Dataquery:
    return prometheus.Dataquery().ref_id(ref_id).expr(query)


def _rows(query: str, ref_id: str = "A") -> prometheus.Dataquery:
    return _query(query, ref_id).instant().format(PromQueryFormat.TABLE)


def _transform(name: str, **options: object) -> model.DataTransformerConfig:
    return model.DataTransformerConfig(name, options=options)
