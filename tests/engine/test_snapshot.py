import pytest
from polars.testing import assert_frame_equal

from stream_eval.engine import Engine
from stream_eval.engine.snapshot import TornSnapshot, dump, load
from stream_eval.errors import InputError
from stream_eval.inputs.tables import read_table
from stream_eval.settings import Settings
from stream_eval.tables import Tables
from tests.support.frames import actuals, one_step_ahead


def filled(**given):
    settings = Settings(**{"step": "1h", "window": 50} | given)
    engine = Engine(settings)
    engine.apply(
        read_table(
            one_step_ahead([t % 7 for t in range(400)]), "predictions", settings
        ).predictions,
        read_table(actuals([t % 5 for t in range(400)]), "actuals", settings).actuals,
    )
    return engine


@pytest.mark.parametrize(
    "change",
    [
        {"window": 20},
        {"lateness": 9},
        {"cost_over": 4},
        {"range": 100},
        {"actuals_delay": 3},
        {"overrides": [{"match": "other-*", "step": "1d"}]},
    ],
)
def test_a_changed_setting_applies_to_the_stored_state(change):
    fresh = filled(**change)
    restored = load(dump(filled()), fresh.settings)
    assert_frame_equal(Tables([restored]).scores(), Tables([fresh]).scores())


@pytest.mark.parametrize(
    "change",
    [
        {"step": "2h"},
        {"window": 500},
        {"timezone": "Asia/Tokyo"},
        {"season": 168},
        {"block": 192},
        {"resample": "sum"},
        {"overrides": [{"match": "s", "step": "1d"}]},
    ],
)
def test_or_is_refused_by_name(change):
    with pytest.raises(InputError, match=f"setting '{next(iter(change))}' cannot apply"):
        load(dump(filled()), Settings(**{"step": "1h", "window": 50} | change))


def test_any_damage_is_noticed():
    engine = filled()
    whole = dump(engine)
    for position in [*range(40), *range(40, len(whole), 997)]:
        flipped = whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :]
        for damaged in (whole[:position], flipped):
            with pytest.raises(TornSnapshot):
                load(damaged, engine.settings)


def test_a_later_format_is_refused(monkeypatch):
    engine = filled()
    with monkeypatch.context() as later:
        later.setattr("stream_eval.engine.snapshot.FORMAT_VERSION", 2)
        data = dump(engine)
    with pytest.raises(InputError, match="format 2"):
        load(data, engine.settings)
