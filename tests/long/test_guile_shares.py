"""The shares of the hottest procedures of Guile's own library, by judder and by statprof."""

import collections

from guiles import guile_command, key_of, profile_of, statprof_rows

ROUNDS = 300

# statprof gets one sample for a collection however long it is, so collections are left out on both sides.
COLLECTING = {"(garbage collector)", "%after-gc-thunk"}


def shares(weights):
    """statprof samples only in Scheme, so it gives the time of a loop in C to the procedure that the loop calls."""
    merged = collections.Counter()
    for (name, file, line), weight in weights:
        if name == "string-for-each" or (name, file) == ("(anonymous)", "texinfo/string-utils.scm"):
            merged["string-for-each and its callbacks", "", 0] += weight
        elif name not in COLLECTING:
            merged[name, file, line] += weight
    return collections.Counter({key: 100 * weight / merged.total() for key, weight in merged.items()})


def test_the_hottest_procedures_have_statprofs_shares(work):
    samples, _ = statprof_rows(work, ROUNDS, "times")
    work.record(*guile_command(work, "library.scm", ROUNDS), timeout=600)
    whole = profile_of(work)
    theirs = shares(samples.items())
    ours = shares((key_of(row), row["self_ns"]) for row in whole["functions"])
    hottest = {key for key, _ in (*theirs.most_common(10), *ours.most_common(10))}
    for key in sorted(hottest, key=ours.__getitem__, reverse=True):
        print(f"{theirs[key]:5.1f} {ours[key]:5.1f}", *key)
    worst = max(abs(theirs[key] - ours[key]) for key in hottest)
    print(f"{whole['samples']} samples and statprof's {samples.total()}; worst {worst:.1f}")
    assert samples.total() > 300 and worst < 5
