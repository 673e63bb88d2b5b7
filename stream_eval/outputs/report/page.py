"""Put a report into one HTML page that asks for nothing else."""

import gzip
import hashlib
from base64 import b64encode
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2

from stream_eval.outputs.report import listings, verdict, wording
from stream_eval.outputs.report.charts import Charts
from stream_eval.outputs.report.figures import Key, Pen, model_pens
from stream_eval.outputs.report.gathering import Report
from stream_eval.outputs.report.view import View
from stream_eval.records import DEFAULT_SERIES

_CHARTED_MODELS = 12

_TEMPLATES = files(__package__) / "templates"
_SCRIPT = (_TEMPLATES / "script.js").read_text("utf-8")
_LIBRARY = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()


def _digest(script: bytes) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(script).digest()).decode()}'"


# Only these two scripts run. Plotly styles its charts inline, but no style can load anything.
_POLICY = (
    f"default-src 'none'; script-src {_digest(_SCRIPT.encode())} {_digest(_LIBRARY)}; "
    "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
)
_LIVE_POLICY = f"{_POLICY}; connect-src 'self'"
CONTENT_SECURITY_POLICY = f"{_LIVE_POLICY}; frame-ancestors 'none'"


def render(report: Report, *, library: bool = True) -> str:
    """The page. One that is already open refreshes itself without the chart `library`."""
    pens = model_pens(report.models)
    return _template().render(
        report=report,
        pens=pens,
        views=[_findings(view, pens) for view in report.views],
        detailed={view.scope.series for view in report.views},
        outcomes=listings.outcomes(report.records),
        unnamed_series=DEFAULT_SERIES,
        slice_minimum=listings.SLICE_MINIMUM,
        policy=_LIVE_POLICY if report.live else _POLICY,
        script=_SCRIPT,
        library=_packed_library() if library else None,
    )


def _findings(view: View, pens: dict[str, Pen]) -> dict[str, Any]:
    models = listings.model_scores(view)
    wins = verdict.wins(view.parts)
    keys = {model: Key(model, pens[model]) for model in models["model"].head(_CHARTED_MODELS)}
    return {
        "view": view,
        "summary": verdict.summary(view, wins),
        "wins": wins,
        "series_won": verdict.series_won(view),
        "caveats": verdict.caveats(view),
        "alarms": view.scope.alarms.sort(
            "active", "time", "series", descending=[True, True, False]
        ),
        "models": models,
        "widths": listings.coverage_widths(view),
        "steps": view.scope.ranking["step"].unique().sort().to_list(),
        "slices": listings.worst_slices(view),
        "charts": Charts(view, keys),
    }


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    for name in ("number", "ratio", "percent", "count", "moment", "listing"):
        environment.filters[name] = getattr(wording, name)
    environment.filters["slice_name"] = listings.slice_name
    return environment.get_template("page.html")


@cache
def _packed_library() -> str:
    """Less than half the size of the script, which the browser inflates."""
    return b64encode(gzip.compress(_LIBRARY, compresslevel=6, mtime=0)).decode()
