"""One series: how predictable it is, and how much of that each model uses."""

from deploy.generate.panels import curves, over_time, selected, variable

_SERIES = selected("job", "series")
_WINDOW = selected("job", "series", "window")
_CHOSEN = selected("job", "series", "window", "model")

VARIABLES = [
    variable("series", f"stream_eval_series_warming_up{selected('job')}"),
    variable("window", f"stream_eval_series_n{_SERIES}"),
    variable("model", f"stream_eval_series_n{_SERIES}", many=True),
]


def _value(family: str, chosen: str, by: str = "model") -> str:
    """Without `instance`, so that a line goes on when the series moves to another worker."""
    return f"max by ({by}) (stream_eval_series_{family}{chosen})"


def _by_horizon(family: str) -> str:
    return _value(f"horizon_{family}", _CHOSEN, "model, horizon")


_FLOOR = _value("horizon_linear_mse", _WINDOW, "horizon")

PANELS = [
    over_time(
        "Predictability",
        "SCP falls when the data gets harder; coherence is the same without shifts in level.",
        "percentunit",
        {
            "SCP": _value("scp", _SERIES, "series"),
            "coherence": _value("coherence", _SERIES, "series"),
        },
    ),
    over_time(
        "Error against its lower bound",
        "An RMSE that rises while the bound stays flat means that the model got worse.",
        "short",
        {
            "{{model}}": _value("rmse", _CHOSEN),
            "lower bound": f"sqrt({_value('mse_lb', _SERIES, 'series')})",
        },
    ),
    curves(
        "Error against the linear floor",
        "RMSE by horizon, beside that of the best linear forecast from the series' own past.",
        "short",
        f'sqrt({_by_horizon("mse")} or label_replace({_FLOOR}, "model", "linear floor", "", ""))',
    ),
    curves(
        "Linear utilisation by horizon",
        "Below 1 a model leaves linear structure unused; above 1 it knows more than the past.",
        "none",
        _by_horizon("lur"),
    ),
    over_time(
        "LUR by band",
        "How much of the predictable power a model uses at low, middle and high frequencies.",
        "none",
        {"{{model}}, {{band}}": _value("band_lur", _CHOSEN, "model, band")},
    ),
    over_time(
        "Power by band",
        "Where the series' variance lies, and so which band's LUR matters.",
        "percentunit",
        {"{{band}}": _value("band_share", _SERIES, "band")},
    ),
    over_time(
        "Bias",
        "The mean error in the data's own unit, where positive is an over-forecast.",
        "short",
        {"{{model}}": _value("bias", _CHOSEN)},
    ),
    over_time(
        "Skill",
        "How much of the seasonal baseline's error a model avoids; below zero the baseline wins.",
        "percentunit",
        {"{{model}}": _value("skill", _CHOSEN)},
    ),
]
