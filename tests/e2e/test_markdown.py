"""judder report --markdown"""

import re

import pytest
from frame_logs import write_log

pytestmark = pytest.mark.sanitized


def test_it_has_the_story_and_nothing_private_or_live(work):
    home = work.folder / "people" / "player1"
    home.mkdir(parents=True)
    program = work.build("private_files.c", packages=["judder"])
    work.record(program, home / "player1.sav", "--token=sesame", flags=["--refresh", 100])
    text = work.judder("report", "run.judder", "--markdown", env={"HOME": str(home), "USER": "player1"}).stdout
    assert re.search(r"^- .*presented 19 frames at 100.0 Hz: .*\d freezes?", text, re.MULTILINE)
    assert re.search(r"^  - .* lost in \d+ frames?, at .*`read_save`", text, re.MULTILINE)
    assert f", running `{program.name}`." in text
    assert "- saves: `~/USER.sav`\n" in text
    assert re.search(r"\*\*Machine\*\*\n\n(- .*\n)*- kernel: ", text)
    assert not re.search("(?i)player|sesame|" + re.escape(str(work.folder)), text)
    prose = re.sub(r"(`+)(?!`).*?(?<!`)\1(?!`)|^### |^\*\*[\w ]+\*\*$", "", text, flags=re.MULTILINE)
    assert not re.search(r"[`*_@#[\]\\]|<\S|://", prose), prose
    assert "<b>@all" in text and "<img" in text


def test_a_folder_with_a_space_is_not_taken_for_the_program(work):
    program = work.folder / "Player One" / "game"
    program.parent.mkdir()
    program.symlink_to("/bin/true")
    work.record(program)
    text = work.judder("report", "run.judder", "--markdown").stdout
    assert re.search(r"Recorded by judder [\d.]+\n", text) and "Player" not in text


def test_a_log_with_a_gate(work):
    log = write_log(work, "log.csv", range(100, 6000, 100))
    text = work.judder("report", log, "--markdown", "--max-late-pct", 0.1, status=1).stdout
    assert "59 late" in text and "- Failed: 59 of 6,000 frames" in text and "Machine" not in text
    for flags in (["--json"], ["--stalls"], ["--frame", 1]):
        assert "--markdown" in work.judder("report", log, "--markdown", *flags, status=2).stderr
