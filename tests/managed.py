"""Builds the Java and C# programs of tests/programs/managed, and holds the checks that every JDK must pass."""

import json
import pathlib
import re
import shutil
import subprocess

from harness import PROGRAMS

SOURCES = PROGRAMS / "managed"
SYSTEM_JDK = pathlib.Path(shutil.which("javac") or "/usr/bin/javac").resolve().parent.parent


def compile_java(folder, *names):
    sources = [SOURCES / f"{name}.java" for name in names]
    subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "--release", "8", "-d", folder, *sources], check=True)
    return folder


def compile_csharp(folder, name):
    subprocess.run(["mcs", "-optimize", f"-out:{folder}/{name}.exe", SOURCES / f"{name}.cs"], check=True)
    return folder / f"{name}.exe"


def cpu_stacks(work):
    """Each stack, outermost first and joined by semicolons, with its CPU time."""
    lines = work.judder("export", "run.judder", "--format", "folded").stdout.splitlines()
    return {line.rpartition(" ")[0]: int(line.rpartition(" ")[2]) for line in lines}


def share(stacks, pattern, among):
    chosen = {stack: weight for stack, weight in stacks.items() if re.search(among, stack)}
    assert chosen, f"no stack has {among}"
    return sum(weight for stack, weight in chosen.items() if re.search(pattern, stack)) / sum(chosen.values())


def check_game(work):
    """The Java game and the C# one have the same four hitches."""
    report = work.report()
    stream = report["streams"][0]
    texts = [cause["text"] for cause in stream["causes"]]
    for pattern in (
        r"Game\.findPath",
        r"Loader.*(Game\.unpackLevel|had no CPU)",  # the latter on a busy machine
        r"paused by gc.*Game\.tidyUp",
        r"Streamer of many textures.*paused by gc.*Game\.dropTextures",
    ):
        assert any(re.search(pattern, text, re.I) for text in texts), (pattern, texts)
    assert report["pauses"]["collections"][1] >= 2


def check_java_stacks(work, java, classes, *options):
    done = work.record(java, *options, "-cp", classes, "Shapes", flags=["-q"])
    assert (done.stdout, done.stderr) == ("done\n", "")
    stacks = cpu_stacks(work)
    assert share(stacks, r"Shapes\.main;Shapes\.crunch;Shapes\.middle;Shapes\.leaf$", r"Shapes\.main;Shapes\.cr") > 0.1
    assert share(stacks, r"(Shapes\.descend;){100}Shapes\.crunch", r"Shapes\.descend") > 0.9
    assert share(stacks, r"JIT code", "") < 0.05
    functions = json.loads(work.judder("profile", "run.judder", "--json").stdout)["functions"]
    (leaf,) = (row for row in functions if row["name"] == "Shapes.leaf")
    lines = (SOURCES / "Shapes.java").read_text().splitlines()
    assert leaf["file"] == "Shapes.java"
    assert "the leaf's line" in lines[leaf["line"] - 1]
    assert sum(work.report()["pauses"]["collections"]) >= 1


def check_embedded_java(work, jdk, classes):
    host = work.build("managed/embed_java.c", f"-I{SYSTEM_JDK}/include", f"-I{SYSTEM_JDK}/include/linux")
    shutil.copy(classes / "Shapes.class", work.folder)
    done = work.record(host, next(jdk.glob("**/server/libjvm.so")), flags=["-q"])
    assert (done.stdout, done.stderr) == ("called back\n", "")
    order = r"main;(call;)?Shapes\.enter;Shapes\.callNative;native_step;(call;)?Shapes\.calledBack;Shapes\.crunch"
    assert share(cpu_stacks(work), order, r"Shapes\.crunch") > 0.95
