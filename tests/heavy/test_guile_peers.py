"""Guile's own library at work, by judder and by statprof; and a Guile that judder cannot read."""

from guiles import guile_command, key_of, profile_of, statprof_rows


def test_counts_equal_statprofs(work):
    # With no rounds, statprof counts only what starts and stops it.
    theirs = statprof_rows(work, 1, "calls")[1] - statprof_rows(work, 0, "calls")[1]
    del theirs["(anonymous)", "", 0]  # the VM's glue, such as `apply`
    del theirs["%after-gc-thunk", "", 0]  # once for each collection
    work.record(*guile_command(work, "library.scm", 1), flags=["--count-calls"])
    ours = {key_of(row): row["calls"] for row in profile_of(work)["functions"]}
    print(len(theirs), "procedures and", theirs.total(), "calls")
    assert len(theirs) > 100 and {key: ours.get(key) for key in theirs} == theirs


def test_guile_2_gets_native_frames_and_one_line(work):
    done = work.record("guile-2.2", "-c", "(display (apply + (iota 1000)))")
    assert done.stdout == "499500"
    assert done.stderr.count("guile-2.2 ran a Guile whose scripts judder cannot see") == 1 and "Lost" not in done.stderr
