"""What a release promises, as it is kept in tests/releases/VERSION.

To keep a new one, put a client.c in its folder, and run this with that folder and the prefix that it is installed in.
Further recordings in the folder, of evidence that the client cannot make, are kept with their reports.
"""

import json
import pathlib
import re
import subprocess
import sys
import tempfile

from harness import Workspace

QUESTIONS = [
    "report --json",
    "report --json --frame 40",
    "path --json",
    "profile --json",
    "stats --json",
    "stats --zones --json",
    "log",
]


def exported_symbols(work):
    lines = work.run("nm", "-D", "--defined-only", work.prefix / "lib" / "libjudder.so").stdout.splitlines()
    return sorted(words[2] for words in map(str.split, lines) if words[1] != "A")


def flags_by_command(work):
    commands = re.findall(r"^  ([a-z]+)  ", work.judder("--help").stdout, re.MULTILINE)
    options = re.compile(r"^ +(?:(-\w), )?(--[a-z-]+)", re.MULTILINE)
    return {
        name: sorted(flag for pair in options.findall(work.judder(name, "--help").stdout) for flag in pair if flag)
        for name in commands
    }


def answers(work, release):
    printed = {question: work.judder(*question.split(), release / "run.judder").stdout for question in QUESTIONS}
    for other in sorted(set(release.glob("*.judder")) - {release / "run.judder"}):
        printed[f"report --json {other.name}"] = work.judder("report", "--json", other).stdout
    return {key: json.loads(text) if "--json" in key else text.splitlines() for key, text in printed.items()}


def record_client(work, release):
    source = work.folder / "client.c"
    source.write_bytes((release / "client.c").read_bytes())
    work.build(source, "-std=c11", "-fno-ipa-cp", packages=["judder"])
    work.record("./client")


def keep(release, prefix):
    with tempfile.TemporaryDirectory() as folder:
        work = Workspace(prefix, pathlib.Path(folder))
        record_client(work, release)
        subprocess.run(["install", "-m", "644", work.folder / "run.judder", release], check=True)
        promises = {"symbols": exported_symbols(work), "flags": flags_by_command(work), **answers(work, release)}
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in promises.items())
        (release / "promises.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    keep(*(pathlib.Path(word).resolve() for word in sys.argv[1:]))
