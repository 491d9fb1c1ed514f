"""Java and Mono programs, unchanged: methods, threads, collections and frames."""

import managed
import pytest


@pytest.fixture(scope="session")
def classes(tmp_path_factory):
    return managed.compile_java(tmp_path_factory.mktemp("classes"), "Game", "Shapes")


def test_a_java_games_hitches(work, x11, classes):
    work.record("java", "-cp", classes, "Game", env=x11)
    managed.check_game(work)


@pytest.mark.parametrize("options", [[], ["-Dsun.java2d.xrender=false"]], ids=["xrender", "core"])
def test_each_picture_of_awt_is_one_frame_and_a_hang_has_its_methods(work, x11, classes, options):
    work.record("java", *options, "-cp", classes, "Game", 30, env=x11)
    assert work.frame_counts() == [29]
    stacks = [" ".join(thread["stack"]) for thread in work.report()["stalls"][-1]["threads"]]
    assert any("Thread.sleep Game.awaitServer Game.main" in stack for stack in stacks)


def test_java_stacks_have_inlined_methods_and_lines(work, classes):
    managed.check_java_stacks(work, "java", classes, "-Xcheck:jni")


def test_java_and_c_that_call_each_other(work, classes):
    managed.check_embedded_java(work, managed.SYSTEM_JDK, classes)


def test_a_game_with_mono_embedded(work):
    work.record(work.build("managed/embed_mono.c"), managed.compile_csharp(work.folder, "Game"))
    managed.check_game(work)


def test_mono_shows_no_sign_of_judder(work):
    program = managed.compile_csharp(work.folder, "Busy")
    done = work.record("mono", program, 1, flags=["-q"])
    assert (done.stdout, done.stderr) == ("done\n", "")
    assert {path.name for path in work.folder.iterdir()} == {"Busy.exe", "run.judder"}
    assert managed.share(managed.cpu_stacks(work), r"Busy\.Work;Busy\.Recurse", r"Busy\.Recurse") > 0.95


def test_other_vms_get_a_line_each(work):
    summary = work.record(work.build("managed/other_vm.c", "-rdynamic")).stderr
    assert summary.count("a Java VM that judder cannot read") == 1
    assert summary.count("a Mono that judder cannot read") == 1
