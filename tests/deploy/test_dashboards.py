"""The committed dashboards' queries, filled in as Grafana would and run on a real Prometheus."""

import json
import re
import subprocess

import pytest

from deploy.generate.panels import selected
from tests.support.parts import free_port
from tests.support.prometheus import DEPLOY, promtool, read_yaml
from tests.support.service import COMMAND
from tests.support.waiting import eventually

BOARDS = {
    path.stem: json.loads(path.read_text("utf-8"))
    for path in sorted(DEPLOY.glob("grafana/dashboards/*.json"))
}


def filled(query, chosen):
    """Grafana's `regex` format puts a backslash before each special character."""

    def pattern(match):
        escaped = [re.sub(r"[][\\^$*+?.()|{}/]", r"\\\g<0>", value) for value in chosen[match[1]]]
        return f"({'|'.join(escaped)})"

    return re.sub(r"\$\{(\w+):regex}", pattern, query).replace("$__rate_interval", "1m")


def on_opening(board, server):
    """What each menu shows at first: its first value, or all."""
    chosen = {}
    for menu in board["templating"]["list"]:
        source, label = re.fullmatch(r"label_values\((.*), (\w+)\)", menu["query"]).groups()
        values = sorted(server.by(label, filled(source, chosen)))
        assert values, menu["query"]
        chosen[menu["name"]] = values if menu["includeAll"] else values[:1]
    return chosen


@pytest.fixture
def demo(tmp_path):
    address = f"127.0.0.1:{free_port()}"
    command = [*COMMAND, "demo", "--listen", address]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        yield address
        process.kill()


def test_every_query_returns_data_from_the_demo(demo, prometheus):
    server = prometheus({"stream-eval": [demo]})

    def filled_in():
        for board in BOARDS.values():
            chosen = on_opening(board, server)
            for panel in board["panels"]:
                for target in panel["targets"]:
                    rows = server.query(filled(target["expr"], chosen))
                    assert rows, f"{board['title']}: {panel['title']}"
                    if panel["type"] == "trend":  # its transformations need one value per point
                        x = panel["options"]["xField"]
                        assert len({(row["model"], float(row[x])) for row, _ in rows}) == len(rows)
        return True

    eventually(filled_in, timeout=120)
    assert not server.failing_rules()


def test_a_menu_selects_exactly_the_chosen_series(tmp_path):
    names = ['a "b"', "a.b", "a|b", "a-b", "a", "it's", "C:\\x", "(a+/[$b]{1}", "é"]
    labels = {name: f"{{series={json.dumps(name)}}}" for name in names}
    case = {
        "interval": "1m",
        "input_series": [{"series": f"x{each}", "values": "1"} for each in labels.values()],
        "promql_expr_test": [
            {
                "expr": filled(f"x{selected('series')}", {"series": [name]}),
                "exp_samples": [{"labels": f"x{each}", "value": 1}],
            }
            for name, each in labels.items()
        ],
    }
    (tmp_path / "case.yml").write_text(json.dumps({"tests": [case]}))
    promtool("test", "rules", tmp_path / "case.yml")


@pytest.mark.parametrize("name", BOARDS)
def test_each_panel_has_a_unit_and_one_sentence(name):
    [source] = read_yaml(DEPLOY / "grafana/provisioning/datasources/prometheus.yml")["datasources"]
    for panel in BOARDS[name]["panels"]:
        assert panel["fieldConfig"]["defaults"]["unit"]
        assert re.fullmatch(r"[A-Z][^.]+\.", panel["description"])
        assert panel["datasource"]["uid"] == source["uid"]
