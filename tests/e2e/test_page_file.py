"""The file that --html writes. tests/heavy/test_page.py opens it in a browser."""

import base64
import hashlib
import html.parser
import json

import pytest
from frame_logs import write_gpu_log, write_log

pytestmark = pytest.mark.sanitized


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.contents = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self.contents.append("")

    def handle_data(self, data):
        if self.cdata_elem:
            self.contents[-1] += data

    def content(self, tag, **attributes):
        return self.contents[self.tags.index((tag, attributes))]

    def data(self):
        return json.loads(self.content("script", id="data", type="application/json"))


def read_page(work):
    return Page((work.folder / "out.html").read_text())


def test_only_its_own_script_and_style_may_run(work):
    name = "</script><script>alert(1)</script><!--"
    (work.folder / "log.csv").write_text("time_s,stream\n" + "".join(f"{n / 60},{name}\n" for n in range(200)))
    assert "none late" in work.judder("report", "log.csv", "--html", "out.html").stdout
    page = read_page(work)
    tags = ["html", "meta", "meta", "meta", "title", "link", "style", "noscript", "script", "script"]
    assert [tag for tag, _ in page.tags] == tags
    [stream] = page.data()["runs"][0]["streams"]
    assert stream["name"] == [["strong", name]]
    assert ["good", "none late"] in stream["verdict"]
    assert "\\u001b" not in page.content("script", id="data", type="application/json").lower()
    policy = dict(rule.split(" ", 1) for rule in page.tags[2][1]["content"].split("; "))
    assert policy["default-src"] == "'none'"
    for rule, text in {"script-src": page.content("script", type="module"), "style-src": page.content("style")}.items():
        assert policy[rule] == f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def test_a_recording_has_lanes_that_agree_with_the_report(work):
    work.record(work.build("hostile.c", packages=["judder"]), flags=["--refresh", "50"])
    [stream] = work.report("--html", "out.html")["streams"]
    [shown] = read_page(work).data()["runs"][0]["streams"]
    details = {detail["number"]: detail for detail in shown["details"]}
    assert sorted(details) == [hitch["frame"] for hitch in stream["hitches"]]
    assert len(details) >= 2
    for hitch in stream["hitches"]:
        detail = details[hitch["frame"]]
        assert [part["ns"] for part in detail["parts"]] == [part["ns"] for part in hitch["path"]]
        assert sum(step[1] for step in detail["path"]) == hitch["end_ns"] - hitch["start_ns"]


def test_very_many_hitches_keep_it_small_and_any_frame_can_be_asked_for(work):
    log = write_log(work, "log.csv", late=range(0, 60_000, 6), frames=60_000)
    work.judder("report", log, "--refresh", 60, "--frame", 59_995, "--html", "out.html")
    [stream] = read_page(work).data()["runs"][0]["streams"]
    assert (stream["frame_count"], stream["hitch_count"], len(stream["details"])) == (60_000, 10_000, 500)
    assert 59_995 in [detail["number"] for detail in stream["details"]]
    assert (work.folder / "out.html").stat().st_size < 600_000


def test_the_exit_status_is_still_the_verdict(work):
    good, bad = write_log(work, "good.csv"), write_log(work, "bad.csv", range(100, 6000, 90))
    assert "is worse" in work.judder("compare", good, bad, "--html", "out.html", status=1).stdout
    assert read_page(work).data()["comparison"]["verdict"] == "worse"
    printed = work.judder("report", bad, "--max-late-pct", 0.1, "--html", "-", status=1).stdout
    assert printed.startswith("<!doctype html>")
    assert printed.endswith("</html>\n")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["report", "old.csv", "--html", "old.csv"], "old.csv is the file to be read"),
        (["compare", "old.csv", "new.csv", "--html", "old.csv"], "old.csv is the file to be read"),
        (["compare", "old.csv", "new.csv", "--html", "new.csv"], "new.csv is the file to be read"),
        (["report", "--html", "run.judder", "old.csv"], "run.judder is the name of a recording"),
        (["report", "old.csv", "--html", "absent/out.html"], "cannot write absent/out.html"),
        (["report", "old.csv", "--html", "/dev/full"], "cannot write /dev/full: No space left"),
        (["report", "absent.csv", "--html", "out.html"], "absent.csv"),
        (["compare", "old.csv", "absent.csv", "--html", "out.html"], "absent.csv"),
    ],
)
def test_trouble_is_one_line_and_changes_no_file(work, words, message):
    for name in ["old.csv", "new.csv"]:
        write_log(work, name, frames=200)
    before = {path.name: path.read_bytes() for path in work.folder.iterdir()}
    [line] = work.judder(*words, status=2).stderr.splitlines()
    assert message in line
    assert {path.name: path.read_bytes() for path in work.folder.iterdir()} == before


def test_the_flame_graph_keeps_processes_of_one_name_apart(work):
    child = int(work.record(work.build("hangs.c", packages=["judder"]), "fork").stdout)
    [stream] = work.report("--html", "out.html")["streams"]
    flame = read_page(work).data()["runs"][0]["flame"]
    waits = {
        name if isinstance(name, str) else "".join(part if isinstance(part, str) else part[1] for part in name): ns
        for parent, name, _, ns in flame["waiting"]
        if parent == 0
    }
    assert set(waits) == {"hangs", f"hangs (pid {child})"}
    assert max(waits.values()) / flame["on_time_frames"] < 1.5e9 / stream["refresh_hz"]


def test_gpu_times_before_the_range_of_a_log_take_no_room(work):
    work.judder("report", write_gpu_log(work, "log.csv"), "--from", "3010ms", "--html", "out.html")
    [stream] = read_page(work).data()["runs"][0]["streams"]
    assert stream["series"]["gpu"][0] == 50
