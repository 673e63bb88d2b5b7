"""Recording rules and dashboards, built from the metrics' declarations.

Rewrite the files with `python -m deploy.generate`.
"""

from pathlib import Path

from deploy.generate.dashboards import dashboards
from deploy.generate.rules import recording_rules

DEPLOY = Path(__file__).parent.parent


def generated_files() -> dict[Path, str]:
    files = {f"grafana/dashboards/{name}.json": text for name, text in dashboards().items()}
    files["prometheus/recording.rules.yml"] = recording_rules()
    return {DEPLOY / name: text for name, text in files.items()}
