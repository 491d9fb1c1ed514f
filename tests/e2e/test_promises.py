"""What worked with any release still does."""

import json
import re

import promises
import pytest
from harness import ROOT

RELEASES = sorted((ROOT / "tests" / "releases").iterdir())
each_release = pytest.mark.parametrize("release", RELEASES, ids=[release.name for release in RELEASES])


def promised(release):
    return json.loads((release / "promises.json").read_text())


def without_new_keys(value, old):
    if isinstance(value, dict) and isinstance(old, dict):
        return {key: without_new_keys(item, old[key]) for key, item in value.items() if key in old}
    if isinstance(value, list) and isinstance(old, list) and len(value) == len(old):
        return [without_new_keys(*pair) for pair in zip(value, old, strict=True)]
    return pytest.approx(value) if isinstance(value, float) else value


@each_release
@pytest.mark.sanitized
def test_its_recording_opens_whole(work, release):
    answers = promises.answers(work, release)
    for question, old in promised(release).items():
        if question not in ("symbols", "flags"):
            assert without_new_keys(answers[question], old) == old, question


@each_release
def test_its_client_builds_and_runs(work, release):
    promises.record_client(work, release)
    assert work.frame_counts() == [stream["frames"] for stream in promised(release)["report --json"]["streams"]]
    assert "[libjudder.so.0]" in work.run("readelf", "-d", "client").stdout


@each_release
def test_its_symbols_and_flags_remain(work, release):
    assert set(promised(release)["symbols"]) <= set(promises.exported_symbols(work))
    flags = promises.flags_by_command(work)
    for command, old in promised(release)["flags"].items():
        assert set(old) <= set(flags[command]), command


def test_only_what_the_headers_declare_is_exported_and_each_has_a_version(work):
    headers = "".join(path.read_text() for path in (work.prefix / "include").rglob("*.h"))
    declared = {
        *re.findall(r"^JD_API [^(]*\b(jd_\w+)\(", headers, re.MULTILINE),
        "jd_thread_cursor_",
        "jd_thread_cells_",
    }
    # With a version, the compiler's hooks would not take the place of the C library's in code that is not linked to us.
    hooks = {"__cyg_profile_func_enter", "__cyg_profile_func_exit", "__fentry__"}
    assert {symbol.partition("@@JUDDER_")[0] for symbol in promises.exported_symbols(work)} - hooks == declared
    assert all("@@JUDDER_" in symbol or symbol in hooks for symbol in promises.exported_symbols(work))
