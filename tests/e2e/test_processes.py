"""The path goes on into other recorded processes."""

import pytest


@pytest.mark.sanitized
def test_a_late_answer_is_followed_through_a_lock_in_the_server(work):
    work.record(work.build("server.c", packages=["judder"]), flags=["--refresh", "100"])
    hitches = {hitch["frame"]: hitch for hitch in work.report()["streams"][0]["hitches"]}
    for frame in 70, 100:
        cause = hitches[frame]["cause"]
        peer = cause["peer"]
        assert (cause["kind"], peer["process"], peer["thread"], peer["kind"]) == ("io", "world", "compactor", "sleep")
        assert [(step["thread"], step["wait"]) for step in peer["via"]] == [("requests", "mutex")]
        assert "ask" in cause["stack"] and "flush_table" in peer["stack"]
        assert sum(part["ns"] for part in hitches[frame]["peer_path"] if part["kind"] == "sleep") > 100e6
    assert "world:compactor" in work.judder("report", "run.judder", "--frame", 70).stdout
    assert "world:compactor" in work.judder("path", "run.judder", "--late").stdout
