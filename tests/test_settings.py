import pytest

from stream_eval import Evaluator, InputError
from stream_eval.settings import load_settings


def test_flags_win_over_the_environment_which_wins_over_the_file(tmp_path, monkeypatch):
    config = tmp_path / "settings.toml"
    config.write_text(
        '\ufeffstep = "1h"\nseason = 12\nwindow = 9\n[limits]\nseries = 5\nmodels = 6'
    )
    monkeypatch.setenv("STREAM_EVAL_SEASON", "48")
    monkeypatch.setenv("STREAM_EVAL_WINDOW", "1d,7d")
    monkeypatch.setenv("STREAM_EVAL_LIMITS__MODELS", "7")
    settings = load_settings(config, {"season": "1w", "step": None})
    assert (settings.step, settings.season, settings.window) == ("1h", "1w", ("1d", "7d"))
    assert (settings.limits.series, settings.limits.models) == (5, 7)


def test_an_unknown_variable_is_an_error(monkeypatch):
    monkeypatch.setenv("STREAM_EVAL_WINDOWS", "1d")
    with pytest.raises(InputError, match="unknown setting 'windows'"):
        load_settings()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "step is not set"),
        ({"step": "hourly"}, "'hourly' is not a span"),
        ({"step": "1M"}, "ambiguous"),
        ({"step": "0h"}, "longer than zero"),
        ({"step": "1h", "windw": 3}, "unknown setting 'windw'"),
        ({"step": "1h", "timezone": "Mars/Olympus"}, "not a time zone"),
        ({"step": "1h", "country": "XX"}, "no holidays"),
        ({"step": "1y", "window": 10**9}, "limit"),
        ({"step": 1, "window": "7d"}, "plain step numbers"),
        ({"step": "1h", "overrides": [{"match": "a", "limits": {}}]}, "overrides.0.limits"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        Evaluator(**settings)
