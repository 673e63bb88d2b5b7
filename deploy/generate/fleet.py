"""Which model is best at which horizon, the worst series, and the alarms with their cause."""

from deploy.generate.panels import curves, listing, number, over_time, selected, variable

_JOB = selected("job")
_CHOSEN = selected("job", "step", "window", "model")
_SERIES = selected("job", "window", "model")

VARIABLES = [
    variable("step", f"stream_eval_n{_JOB}"),
    variable("window", f"stream_eval_n{selected('job', 'step')}"),
    variable("model", f"stream_eval_n{_JOB}", many=True),
]


def _alarms(kind: str) -> str:
    return f"sum(stream_eval_active_alarms{selected('job', kind=kind)})"


def _alarm_column(family: str) -> str:
    rows = f"max by (series, model, kind) ({family}{_JOB})"
    for kind, cause in (("predictability", "data got harder"), ("model", "model got worse")):
        rows = f'label_replace({rows}, "cause", "{cause}", "kind", "{kind}")'
    return f"max by (series, model, cause) ({rows})"


def _of_series(metric: str) -> str:
    return f"max by (series, model) (stream_eval_series_{metric}{_SERIES})"


_WORST = f"topk(15, {_of_series('mase')})"

PANELS = [
    number(
        "Series",
        "The series that the workers hold.",
        "short",
        f"sum(stream_eval_tracked_series{_JOB})",
    ),
    number(
        "Scored pairs",
        "Predictions in the window that have met their actual.",
        "short",
        f"sum(model:stream_eval_n{_CHOSEN})",
    ),
    number(
        "Predictability",
        "The mean SCP of the series: 1 is fully predictable from the past, 0 not at all.",
        "percentunit",
        f"fleet:stream_eval_scp{selected('job', 'step')}",
    ),
    number(
        "Data got harder",
        "Series whose predictability has fallen, where retraining alone is unlikely to help.",
        "short",
        _alarms("predictability"),
    ),
    number(
        "Model got worse",
        "Models whose error on a series has risen by more than the data explains.",
        "short",
        _alarms("model"),
    ),
    number(
        "Warming up",
        "Series with too little history to raise an alarm yet.",
        "short",
        f"sum(stream_eval_warming_up_series{_JOB})",
    ),
    listing(
        "Active alarms",
        "Before and after show SCP if the data got harder, and MSE over its lower bound if the "
        "model got worse.",
        "none",
        {
            "before": _alarm_column("stream_eval_alarm_before"),
            "after": _alarm_column("stream_eval_alarm_after"),
        },
    ).no_value("-"),
    listing(
        "Worst series",
        "The highest MASE: the error relative to a seasonal repeat in the training period.",
        "none",
        {
            "MASE": _WORST,
            "skill": f"{_of_series('skill')} and {_WORST}",
            "overlay_dx": f"{_of_series('overlay_dx')} and {_WORST}",
        },
    ),
    curves(
        "MAE by horizon",
        "The lowest line is the best model at that horizon, in the data's own unit.",
        "short",
        f"fleet:stream_eval_mae{_CHOSEN}",
    ),
    curves(
        "Skill by horizon",
        "How much of the seasonal baseline's error a model avoids; below zero the baseline wins.",
        "percentunit",
        f"fleet:stream_eval_skill{_CHOSEN}",
    ),
    curves(
        "Overlay curves",
        "The share of forecasts inside a band around the actual, by the band's width as a "
        "fraction of the series' range.",
        "percentunit",
        f"model:stream_eval_overlay_curve{_CHOSEN}",
        x="tolerance",
    ),
    curves(
        "overlay_dx by horizon",
        "The area under the overlay curve, where 1 is a perfect forecast.",
        "none",
        f"fleet:stream_eval_overlay_dx{_CHOSEN}",
    ),
    curves(
        "Linear utilisation by horizon",
        "Below 1 a model leaves unused what a linear forecast from the series' past would find.",
        "none",
        f"fleet:stream_eval_horizon_lur{_CHOSEN}",
    ),
    over_time(
        "MASE",
        "Each model's scaled error over all horizons, which weighs large and small series alike.",
        "none",
        {"{{model}}": f"model:stream_eval_mase{_CHOSEN}"},
    ),
    over_time(
        "Cost",
        "The price-weighted cost of each model's errors in the window, in the price's currency.",
        "short",
        {"{{model}}": f"model:stream_eval_cost{_CHOSEN}"},
    ).span(8),
    over_time(
        "Cost skill",
        "How much of the seasonal baseline's cost a model avoids.",
        "percentunit",
        {"{{model}}": f"model:stream_eval_cost_skill{_CHOSEN}"},
    ).span(8),
    over_time(
        "Interval coverage",
        "The share of actuals inside each central interval, which should match its width.",
        "percentunit",
        {"{{model}}, width {{interval}}": f"model:stream_eval_coverage{_CHOSEN}"},
    ).span(8),
]
