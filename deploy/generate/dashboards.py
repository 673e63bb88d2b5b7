"""The three dashboards as JSON, by file name."""

from types import ModuleType

from grafana_foundation_sdk.builders.dashboard import Dashboard, DashboardLink
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.dashboard import DashboardLinkType

from deploy.generate import fleet, pipeline, series
from deploy.generate.panels import variable

_TAG = "stream-eval"


def dashboards() -> dict[str, str]:
    pages = {"fleet": fleet, "series": series, "pipeline": pipeline}
    encoder = JSONEncoder(sort_keys=True, indent=2)
    return {name: encoder.encode(_build(name, page).build()) + "\n" for name, page in pages.items()}


def _build(name: str, page: ModuleType) -> Dashboard:
    others = DashboardLink("Dashboards").type(DashboardLinkType.DASHBOARDS).tags([_TAG])
    others.build().placement = None  # in plain sight; the SDK's default hides them in a menu
    board = (
        Dashboard(name.capitalize())
        .uid(f"{_TAG}-{name}")
        .description(str(page.__doc__).strip())
        .tags([_TAG])
        .link(others.keep_time(True).include_vars(True))
        .time("now-1h", "now")
        .refresh("30s")
        .variables([variable("job", "stream_eval_catching_up"), *page.VARIABLES])
    )
    for panel_id, panel in enumerate(page.PANELS, start=1):
        board.with_panel(panel.id(panel_id))
    return board
