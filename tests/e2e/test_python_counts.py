"""--count-calls on unmodified Python. tests/heavy/test_python_versions.py runs these on the other versions."""

import collections
import json

from e2e.test_python import python  # noqa: F401
from harness import PROGRAMS


def counted_profile(work, *command):
    printed = work.record(*command, flags=["--count-calls"]).stdout
    return printed, json.loads(work.judder("profile", "run.judder", "--json").stdout)


def test_every_call_counts_and_the_script_keeps_its_own_hooks(work, python):  # noqa: F811
    command = [*python, "-W", "ignore", PROGRAMS / "python" / "counted.py"]
    printed, profile = counted_profile(work, *command)
    assert printed == work.run(*command).stdout == "None None None\n[5]\n['call'] None None\n"
    rows = [row for row in profile["functions"] if (row["file"] or "").endswith("counted.py")]
    assert sorted((row["name"], row["calls"]) for row in rows if row["name"][0] != "<") == [
        ("deep", 100_001),
        ("fib", 1973),
        ("in_child", 1),
        ("nap", 1),
        ("on_native_thread", 2),
        ("on_thread", 4),
        ("three", 4),
        ("while_profiled", 6),
        ("while_traced", 2),
    ]
    assert not profile["calls_lost"]


# cProfile counts each resumption of a generator as a call, so generators are left out.
LIBRARY_WORK = """
import cProfile, inspect, json, sys
def work():
    import difflib, fractions, pprint, textwrap, tomllib
    source = open(textwrap.__file__).read()
    difflib.SequenceMatcher(None, source[:800], source[400:1200]).ratio()
    pprint.pformat([line.split() for line in source.splitlines()], width=40)
    textwrap.wrap(source, 30)
    sum(fractions.Fraction(1, number) for number in range(1, 200))
    tomllib.loads("".join(f"key{number} = [1, 'two', 3.0]\\n" for number in range(100)))
if sys.argv[1:]:
    with cProfile.Profile() as own:
        work()
    rows = [(entry.code, entry.callcount) for entry in own.getstats() if inspect.iscode(entry.code)]
    print(json.dumps([
        [code.co_qualname, code.co_filename, code.co_firstlineno, calls]
        for code, calls in rows if not code.co_flags & inspect.CO_GENERATOR
    ]))
else:
    work()
"""
LIBRARY_FILES = ("/difflib.py", "/fractions.py", "/pprint.py", "/textwrap.py", "/tomllib/_parser.py")


def test_the_standard_librarys_counts_are_those_of_cprofile(work, python):  # noqa: F811
    theirs, ours = collections.Counter(), collections.Counter()
    for name, file, line, calls in json.loads(work.run(*python, "-c", LIBRARY_WORK, "cProfile").stdout):
        if file.endswith(LIBRARY_FILES):
            theirs[name, file, line] += calls
    for row in counted_profile(work, *python, "-c", LIBRARY_WORK)[1]["functions"]:
        if (row["name"], row["file"], row["line"]) in theirs:
            ours[row["name"], row["file"], row["line"]] += row["calls"]
    print(len(theirs), "functions,", theirs.total(), "calls")
    assert len(theirs) > 40 and ours == theirs


BOTH_HOOKS = """
import sys
def leaf(): pass
sys.setprofile(lambda *_: None)
sys.settrace(lambda *_: None)
leaf()
"""


def test_a_count_that_may_be_too_low_says_so(work, python):  # noqa: F811
    profile = counted_profile(work, *python, "-c", BOTH_HOOKS)[1]
    calls = [row["calls"] for row in profile["functions"] if row["name"] == "leaf"]
    assert profile["calls_lost"] == (calls != [1])


OWN_PROFILE = """
import judder
def leaf(): pass
leaf()
with judder.profile.running(count_calls=True):
    leaf(), leaf()
print(judder.profile.read().find("leaf").calls)
"""


def test_a_script_that_counts_too_has_each_call_once(work, python):  # noqa: F811
    assert counted_profile(work, *python, "-c", OWN_PROFILE)[0] == "2\n"
