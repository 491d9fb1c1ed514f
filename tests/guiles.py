"""Runs Scheme programs, and compares judder's profile of them with statprof's."""

import collections
import json

from harness import PROGRAMS

GUILE = "guile-3.0"
SCRIPTS = PROGRAMS / "guile"


def guile_command(work, script, *words, guile=GUILE):
    """The first run compiles the script into the workspace's own cache."""
    return ["env", "-u", "XDG_CACHE_HOME", guile, "-L", work.prefix / "share/guile/site/3.0", SCRIPTS / script, *words]


def profile_of(work):
    return json.loads(work.judder("profile", "run.judder", "--json").stdout)


def statprof_rows(work, rounds, mode, guile=GUILE):
    """Self samples and calls, each by the name, file and line of a procedure. A primitive has no file and no line."""
    samples, calls = collections.Counter(), collections.Counter()
    for line in work.run(
        *guile_command(work, "library.scm", rounds, mode, guile=guile), timeout=600
    ).stdout.splitlines():
        name, file, number, self_samples, call_count = line.split("\t")
        key = ("(anonymous)" if name.startswith("anon #x") else name, file, int(number))
        samples[key] += int(self_samples)
        calls[key] += int(call_count)
    return samples, calls


def key_of(row):
    return row["name"], row["file"] or "", row["line"] or 0
