"""Python's profile against py-spy's, and five minutes of sampling at the top rate."""

import collections
import json
import re

import pytest
from harness import PROGRAMS
from pythons import conda_program, conda_python, install_with_pip

# The standard library at work on its own source, for 15 s of CPU time.
WORK = """
import ast, difflib, fractions, pprint, textwrap, time, tomllib
source = open(textwrap.__file__).read()
while time.process_time() < 15:
    again = ast.unparse(ast.parse(source))
    difflib.SequenceMatcher(None, source[:3500], again[:3500]).ratio()
    pprint.pformat([line.split() for line in source.splitlines()], width=40)
    textwrap.wrap(source, 30)
    sum(fractions.Fraction(1, number) for number in range(1, 1500))
    tomllib.loads("".join(f"key{number} = [1, 'two', 3.0]\\n" for number in range(300)))
"""


@pytest.fixture(scope="module", params=["debian", "3.13"])
def python(request, tmp_path_factory):
    if request.param == "debian":
        return "/usr/bin/python3"
    return install_with_pip(conda_python(request.param), tmp_path_factory.mktemp("pip"))


def profile(work):
    return json.loads(work.judder("profile", "run.judder", "--json").stdout)


def test_the_hottest_functions_have_py_spys_shares(work, python):
    # Not --nonblocking: that drops the samples in which the stack changed, and so favours long functions.
    flags = ["--rate", "250", "--function", "--format", "raw", "--full-filenames", "-o", "spy.txt"]
    spy = conda_program("py-spy", "py-spy", "py-spy")
    work.run(spy, "record", *flags, "--", python, "-c", WORK, status=None, timeout=600)
    work.record(python, "-c", WORK, timeout=600)
    samples = collections.Counter()
    for line in (work.folder / "spy.txt").read_text().splitlines():
        if found := re.search(r"([^;]+) \(([^;]+):(\d+)\) (\d+)$", line):
            samples[found[1], found[2], int(found[3])] += int(found[4])

    whole = profile(work)
    ours = collections.Counter()
    for row in whole["functions"]:
        ours[row["name"].split(".")[-1], row["file"], row["line"]] += 100 * row["self_ns"] / whole["total_ns"]
    theirs = {function: 100 * count / samples.total() for function, count in samples.most_common(10)}
    for function, share in theirs.items():
        print(f"{function[0]:40} {share:5.1f} {ours[function]:5.1f}")
    worst = max(abs(share - ours[function]) for function, share in theirs.items())
    print(f"{whole['samples']} samples and py-spy's {samples.total()}; worst {worst:.2f}")
    assert len(theirs) == 10 and all(ours[function] for function in theirs) and worst < 3


def test_five_minutes_at_the_top_rate(work, python):
    script = PROGRAMS / "python" / "busy.py"
    result = work.record(python, "-W", "ignore", script, 300, flags=["--sample-hz", "10000"], timeout=600)
    whole = profile(work)
    print(result.stdout, whole["samples"], "samples", work.report()["losses"])
    assert "Traceback" not in result.stderr
    assert {"recurse", "nested", "Node.__init__", "made_7"} <= {row["name"] for row in whole["functions"]}
