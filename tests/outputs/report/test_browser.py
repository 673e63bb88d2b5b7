"""The file and the live page in Chromium. `tab` fails on a console error or an outside request."""

import subprocess

import polars as pl
from playwright.sync_api import expect

from stream_eval import Evaluator
from stream_eval.outputs.report import gather, render
from tests.support import daily_cycles
from tests.support.service import COMMAND

SERIES = "<script>alert(1)</script> & 'a/b?c#d' é"
MODELS = ['<a href="#x">link</a>', "</script><b>%{x}</b> &amp; $x$"]
LABEL = "<img src=x onerror=alert(1)>"
X_AXIS = "({ layout: { xaxis: { range, autorange } } }) => ({ range, autorange })"

expect.set_options(timeout=90_000)


def hostile_records():
    """The second model is better. The first series is worse, most of all where it has the label."""
    pairs = [(series, model) for series in (SERIES, "calm") for model in MODELS]
    predictions = pl.concat(
        daily_cycles.predictions(series, range(200, 300, 4), range(1, 17), model=model, bias=bias)
        for (series, model), bias in zip(pairs, (4.0, 3.0, 0.5, 0.0), strict=True)
    )
    labels = pl.struct(
        pl.when(series=SERIES).then(pl.lit(LABEL)).otherwise(pl.lit("")).alias(LABEL)
    )
    actuals = pl.concat(daily_cycles.actuals(series, 320) for series in (SERIES, "calm"))
    return predictions.with_columns(labels=labels), actuals


def as_messages(frame):
    return frame.with_columns(pl.col(pl.Datetime).dt.epoch("ms")).to_dicts()


def assert_names_are_text(page):
    expect(page.locator("h1")).to_contain_text(f"{MODELS[1]} has the lowest error")
    expect(page.locator("#overlay .legend button")).to_have_text(MODELS[::-1])
    expect(page.locator("#slices")).to_contain_text(f"{LABEL} {LABEL}")
    expect(page.locator("#series a")).to_have_text([SERIES, "calm"])
    page.locator("#overlay .chart").hover()
    for model in MODELS:
        expect(page.locator("#overlay .hoverlayer")).to_contain_text(model)
    assert page.locator("img, svg a, .model b").count() == 0


def score(tab, folder, *arguments):
    report = folder / "report.html"
    subprocess.run([*COMMAND, "score", *arguments, "--report", report], check=True)
    return tab.open(report.as_uri())


def test_a_file_shows_names_as_text_and_leads_from_the_fleet_to_a_series(tab, tmp_path):
    evaluator = Evaluator(step="1h", window="all")
    predictions, actuals = hostile_records()
    evaluator.add_predictions(predictions)
    evaluator.add_actuals(actuals)
    report = gather(evaluator.tables, title=f"</title>{SERIES}", records={}, notes=[LABEL])
    (tmp_path / "report.html").write_text(render(report), encoding="utf-8")

    page = tab.open((tmp_path / "report.html").as_uri())
    assert page.title().startswith(f"</title>{SERIES}")
    assert page.locator(".chart .main-svg:first-child").count() == 7
    assert_names_are_text(page)

    page.locator("#series a").first.click()
    expect(page.locator("nav strong")).to_have_text(SERIES)
    mae = evaluator.scores("model", series=SERIES)["mae"].min()
    expect(page.locator("#models td").nth(1)).to_have_text(f"{mae:.3f}")
    page.locator("#overlay .legend button").first.click()
    expect(page.locator("#overlay .scatterlayer .trace")).to_have_count(1)
    page.get_by_label("Open a series").select_option(label="calm")
    expect(page.locator("nav strong")).to_have_text("calm")
    page.get_by_role("link", name="All series").click()
    expect(page.locator("nav strong")).to_have_text("All 2 series")

    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.locator("html")).to_have_js_property("scrollWidth", 390)


def test_the_policy_stops_a_script_that_is_not_the_reports_own(tab, tmp_path):
    source = render(gather(Evaluator(step="1h").tables, title="Empty", records={}))
    planted = source.replace("<main>", "<main><script>document.title = 'ran'</script>")
    (tmp_path / "report.html").write_text(planted, encoding="utf-8")

    assert tab.open((tmp_path / "report.html").as_uri()).title().startswith("Empty")
    assert "Content Security Policy" in tab.errors.pop()


def test_the_live_page_follows_the_server_until_it_is_gone(tab, serve):
    service = serve("--step", "1h")
    page = tab.open(service.url)
    expect(page.locator("h1")).to_have_text("There is nothing to score yet.")

    predictions, actuals = hostile_records()
    service.post("predictions", as_messages(predictions))
    service.post("actuals", as_messages(actuals))
    expect(page.locator("nav")).to_contain_text("1,600 pairs")
    assert_names_are_text(page)

    page.get_by_label("Series name").fill(SERIES)
    page.keyboard.press("Enter")
    expect(page.locator("nav strong")).to_have_text(SERIES)

    page.locator("#skill-1 .legend button").first.click()
    chart = page.locator("#forecast .chart")
    chart.hover()
    page.mouse.down()
    page.mouse.move(1000, page.evaluate("innerHeight") / 2, steps=3)
    page.mouse.up()
    zoom = chart.evaluate(X_AXIS)
    assert not zoom["autorange"]
    page.evaluate("scrollTo(0, 700)")
    service.post("actuals", [{"series": SERIES, "time": "2025-01-14T08:00Z", "value": 1}])
    expect(page.locator("nav")).to_contain_text("2025-01-14 08:00 UTC")
    assert page.evaluate("scrollY") == 700
    assert chart.evaluate(X_AXIS) == zoom
    expect(page.locator("#skill-1 .scatterlayer .trace")).to_have_count(1)
    assert all("refresh=1" in address for address in tab.requests[1:])
    assert len(service.get("/", refresh=1).content) < 100_000

    page.go_back()
    expect(page.locator("nav strong")).to_have_text("All 2 series")
    assert tab.errors == []
    service.kill()
    page.get_by_role("link", name="calm").click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.get_by_role("alert")).to_be_visible()
    page.close()
    tab.errors[:] = [error for error in tab.errors if "net::ERR_" not in error]


def test_elexon(tab, tmp_path, data):
    folder = data / "elexon_wind"
    columns = ("issue_time=publishTime", "target_time=startTime", "value=generation")
    columns += ("time=startTime", "actual=generation")
    files = (folder / "forecasts_jan_2024.csv", folder / "actuals_jan_2024.csv")
    page = score(tab, tmp_path, *files, *(f"--map={column}" for column in columns))

    expect(page.locator("#models tr").last).to_contain_text("2,072")
    expect(page.locator("#wins dt")).to_have_text(["Horizons 1–8", "Horizons 9–48"])
    expect(page.locator("#wins dd").first).to_contain_text("worse than the naive baseline")
    expect(page.locator("#records")).to_contain_text("382 missing")


def test_nord_pool_has_ten_models_and_no_horizon(tab, tmp_path, data):
    page = score(tab, tmp_path, *(data / "nordpool").glob("*.csv"), "--map=actual=Real price")

    expect(page.locator("h1")).to_have_text(
        "DNN Ensemble has the lowest error. It beats the seasonal baseline."
    )
    expect(page.locator("#wins")).to_contain_text("has MAE 1.683 on 17,472 pairs")
    expect(page.locator("#overlay .scatterlayer .trace")).to_have_count(10)
    expect(page.locator("#skill-1")).to_contain_text("Needs predictions with an issue time")
