"""What can be checked of deploy/ and the Compose file without running anything."""

import re
import subprocess

import pytest

from deploy.generate import generated_files
from stream_eval.settings import load_settings
from tests.support.parts import need_program
from tests.support.prometheus import DEPLOY, ROOT, promtool, read_yaml

ALERT_CASES = ROOT / "tests/deploy/alerts.test.yml"
ALERTS = {
    rule["alert"]: rule
    for group in read_yaml(DEPLOY / "prometheus/alerts.rules.yml")["groups"]
    for rule in group["rules"]
}
SERVICES = read_yaml(ROOT / "docker-compose.yml")["services"]


def test_generated_files_are_current():
    stale = [path for path, text in generated_files().items() if path.read_text("utf-8") != text]
    assert not stale, "run `python -m deploy.generate`"


def test_prometheus_accepts_its_configuration():
    promtool("check", "config", DEPLOY / "prometheus/prometheus.yml")


def test_alertmanager_accepts_its_configuration():
    config = DEPLOY / "alertmanager/alertmanager.yml"
    subprocess.run([need_program("amtool"), "check-config", config], check=True)
    matchers = re.findall(r'alertname=~?"(.*)"', config.read_text())
    assert set("|".join(matchers).split("|")) <= set(ALERTS)


def test_alerts_behave_as_their_cases_say():
    promtool("test", "rules", ALERT_CASES)


@pytest.mark.parametrize("name", ALERTS)
def test_alert_has_a_firing_case_a_quiet_case_and_a_runbook_entry(name):
    checks = [
        check for case in read_yaml(ALERT_CASES)["tests"] for check in case["alert_rule_test"]
    ]
    assert {"exp_alerts" in check for check in checks if check["alertname"] == name} == {
        True,
        False,
    }

    page, anchor = ALERTS[name]["annotations"]["runbook_url"].split("#")
    assert anchor == name.lower()
    assert f"## {name}" in (ROOT / page).read_text("utf-8").splitlines()


@pytest.mark.parametrize("name", SERVICES)
def test_service_is_pinned_checked_and_on_loopback(name):
    service = SERVICES[name]
    if "build" in service:
        assert (ROOT / service["build"]["context"] / service["build"]["dockerfile"]).is_file()
    else:
        assert re.search(r":v?\d+\.\d+\.\d+$", service["image"])
    assert service["healthcheck"]["test"]
    assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
    for volume in service.get("volumes", []):
        if volume.startswith("."):
            assert any((ROOT / volume.split(":")[0]).iterdir())


def test_compose_and_the_configurations_agree_on_addresses():
    def address(name):
        return f"{name}:{SERVICES[name]['ports'][0].split(':')[-1]}"

    prometheus = read_yaml(DEPLOY / "prometheus/prometheus.yml")
    [workers] = prometheus["scrape_configs"][0]["dns_sd_configs"]
    assert f"{workers['names'][0]}:{workers['port']}" == address("evaluator")
    assert f"0.0.0.0:{workers['port']}" in SERVICES["evaluator"]["command"]

    [alerting] = prometheus["alerting"]["alertmanagers"]
    assert alerting["static_configs"] == [{"targets": [address("alertmanager")]}]

    [source] = read_yaml(DEPLOY / "grafana/provisioning/datasources/prometheus.yml")["datasources"]
    assert source["url"] == f"http://{address('prometheus')}"

    [boards] = read_yaml(DEPLOY / "grafana/provisioning/dashboards/stream-eval.yml")["providers"]
    mount = f"./deploy/grafana/dashboards:{boards['options']['path']}:ro"
    assert mount in SERVICES["grafana"]["volumes"]


def test_the_evaluator_can_start_before_the_feed_has_made_its_topics(monkeypatch):
    for name, value in SERVICES["evaluator"]["environment"].items():
        monkeypatch.setenv(name, value)
    assert load_settings().kafka.create_inputs


def test_the_image_runs_without_root_and_is_built_from_files_that_exist():
    *_, user = re.findall(r"^USER (\d+)$", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    assert int(user) != 0
    for name in re.findall(r"^!(.*)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        assert (ROOT / name).exists()
