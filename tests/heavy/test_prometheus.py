"""Debian's Prometheus, promtool and node_exporter read judder's metrics, and the examples work with them."""

import contextlib
import json
import pathlib
import re
import subprocess
import urllib.parse

import pytest
from exposition import fetch, parse, served_port
from harness import ROOT, wait_until

EXAMPLES = ROOT / "examples" / "prometheus"
SLY_NAME = 'b"}\\ é'


@pytest.fixture(scope="session")
def tools():
    command = [ROOT / "scripts" / "unpack", "prometheus", "prometheus-node-exporter"]
    return pathlib.Path(subprocess.check_output(command, text=True).strip()) / "usr" / "bin"


@contextlib.contextmanager
def serve(work, *command):
    """Starts a server on a port of loopback that the kernel picks, and gives the port."""
    log = work.folder / f"{command[0].name}.log"
    with log.open("w") as file, work.start(*command, "--web.listen-address=127.0.0.1:0", stderr=file):
        yield int(wait_until(lambda: re.search(r'"Listening on" address=127.0.0.1:(\d+)', log.read_text()), 120)[1])


def ask(port, expression):
    status, text = fetch(port, "/api/v1/query?" + urllib.parse.urlencode({"query": expression}))
    assert status in (200, 503), text
    return json.loads(text)["data"]["result"] if status == 200 else []


def by_program(series):
    return {each["metric"].get("program"): float(each["value"][1]) for each in series}


def test_promtool_accepts_the_examples(work, tools):
    assert "6 rules found" in work.run(tools / "promtool", "check", "config", EXAMPLES / "prometheus.yml").stdout


def test_node_exporter_passes_on_two_files(work, tools):
    program = work.build("showcase.c", packages=["judder"])
    for frames, name in ((20, "a"), (30, SLY_NAME)):
        work.record(program, frames, flags=["--metrics-file", f"{frames}.prom", "--metrics-name", name])
        with (work.folder / f"{frames}.prom").open() as file:
            assert not work.run(tools / "promtool", "check", "metrics", stdin=file).stderr
    flags = ["--collector.disable-defaults", "--collector.textfile", f"--collector.textfile.directory={work.folder}"]
    with serve(work, tools / "prometheus-node-exporter", *flags) as port:
        lines = fetch(port)[1].splitlines()
    assert "node_textfile_scrape_error 0" in lines
    assert 'judder_frames_total{program="a"} 20' in lines
    assert 'judder_frames_total{program="b\\"}\\\\ é"} 30' in lines


def test_prometheus_scrapes_two_programs_and_fires_for_the_late_one(work, tools):
    program = work.build("showcase.c", packages=["judder"])
    with contextlib.ExitStack() as stack:
        ports = []
        # At a rate of 0.05 Hz, no frame is late however busy the machine is.
        for name, hz in (("calm", 0.05), (SLY_NAME, 100)):
            flags = ["-o", f"{hz}.judder", "--metrics", "0", "--metrics-name", name, "--refresh", hz, "--stall", "0"]
            recorder = work.start(work.executable, "run", *flags, "--", program, 0, stdin=subprocess.PIPE)
            ports.append(served_port(stack.enter_context(recorder)))
        config = (EXAMPLES / "prometheus.yml").read_text().replace("15s", "500ms")
        config = config.replace("alerts.yml", str(EXAMPLES / "alerts.yml"))
        config = re.sub(r":946([45])", lambda found: f":{ports[int(found[1]) - 4]}", config)
        (work.folder / "prometheus.yml").write_text(config)
        port = stack.enter_context(
            serve(work, tools / "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data")
        )

        firing = wait_until(lambda: ask(port, 'ALERTS{alertname="JudderLateFrames", alertstate="firing"}'), 120)
        assert list(by_program(firing)) == [SLY_NAME]
        wait_until(lambda: len(ask(port, "rate(judder_frames_total[1m]) > 0")) == 2, 120)
        scraped = by_program(ask(port, "judder_frames_total"))
        assert 0 < scraped["calm"] <= parse(fetch(ports[0])[1])["frames_total"]
        assert 0 < scraped[SLY_NAME] <= parse(fetch(ports[1])[1])["frames_total"]
        alerts = json.loads(fetch(port, "/api/v1/alerts")[1])["data"]["alerts"]
        assert any(f"% of the frames of {SLY_NAME} on " in alert["annotations"]["summary"] for alert in alerts)

        known = {each["metric"]["__name__"] for each in ask(port, '{job="judder"}')}
        for example in ("alerts.yml", "grafana.json"):
            assert set(re.findall(r"judder_\w+", (EXAMPLES / example).read_text())) <= known
        for panel in json.loads((EXAMPLES / "grafana.json").read_text())["panels"]:
            expression = re.sub(r"\$__\w+", "1m", panel["targets"][0]["expr"])
            expression = re.sub(r"\$\w+", ".*", expression).removesuffix(" > 0")
            assert ask(port, expression), panel["title"]
