"""Real programs under real filters and in sandboxes."""

import shutil

import pytest
from sandboxes import need_bubblewrap, note_kinds, on_x86_64


@on_x86_64
def test_wine_in_a_pid_namespace_under_a_filter_like_protons(wine, work):
    need_bubblewrap()
    game = wine.build("steady.c", "-lopengl32", "-lgdi32")
    sandbox = ["bwrap", "--bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid"]
    script = 'wine "$@"; status=$?; wineserver --kill; exit $status'
    work.record(*sandbox, work.build("sandbox/as_proton.c"), "sh", "-c", script, "sh", game, 60, env=wine.env)
    assert work.frame_counts() == [59]
    assert not note_kinds(work) & {"sandboxed", "filtered", "unwatched"}


def test_man_under_its_own_filters(work):
    """man-db runs each of its helpers under a filter from libseccomp."""
    if not shutil.which("man"):
        pytest.skip("there is no man")
    command = ["man", "-P", "cat", "-l", work.prefix / "share/man/man1/judder.1"]
    bare, recorded = work.run(*command), work.record(*command, flags=["--quiet"])
    assert "judder" in bare.stdout
    assert (recorded.stdout, recorded.stderr) == (bare.stdout, bare.stderr)
