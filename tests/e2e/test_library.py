"""libjudder from an installed tree, in each way of linking it."""

import re
import shutil

import pytest
from harness import PROGRAMS, ROOT, Workspace


def assert_explained(work, program):
    work.run(program)
    work.record(program)
    (stream,) = work.report()["streams"]
    assert stream["frames"] == 30
    cause = max(stream["hitches"], key=lambda hitch: hitch["lost_ns"])["cause"]
    assert (cause["kind"], cause["stack"], cause["zones"]) == ("sleep", ["find_paths", "main"], ["update", "paths"])


@pytest.mark.sanitized
def test_shared_through_pkg_config(work):
    assert_explained(work, work.build("zones.c", "-std=c11", "-pedantic", packages=["judder"]))


def test_static_shares_the_agents_rings(work):
    assert_explained(work, work.build("zones.c", f"-I{work.prefix}/include", work.prefix / "lib" / "libjudder.a"))


def test_a_wholly_static_program_is_still_counted(work):
    flags = [f"-I{work.prefix}/include", work.prefix / "lib" / "libjudder.a", "-static"]
    work.record(work.build("zones.c", *flags))
    assert work.frame_counts() == [30]


def test_cpp_through_cmake_in_a_tree_that_was_moved(work):
    moved = Workspace(shutil.copytree(work.prefix, work.folder / "moved", symlinks=True), work.folder)
    shutil.copy(PROGRAMS / "zones.c", work.folder / "zones.cpp")
    (work.folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(zones CXX)
        find_package(judder 0.1 REQUIRED)
        add_executable(zones zones.cpp)
        target_include_directories(zones PRIVATE {PROGRAMS})
        target_compile_options(zones PRIVATE -std=c++17 -Wall -Wextra -Wshadow -Werror)
        target_link_libraries(zones judder::judder)
    """)
    work.run("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={moved.prefix}")
    work.run("cmake", "--build", "out")
    assert_explained(moved, work.folder / "out" / "zones")


@pytest.mark.parametrize("library", ["libjudder.so", "judder/native/libjudder-agent.so"])
def test_code_in_the_users_process_needs_libc_alone(work, library):
    needed = re.findall(r"NEEDED.*\[(.*)\]", work.run("readelf", "-d", work.prefix / "lib" / library).stdout)
    assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]


def test_the_demo_shows_its_three_causes(work):
    work.record(work.build(ROOT / "examples" / "stutter.c", "-lz", packages=["judder"]))
    stream = work.report()["streams"][0]
    # The paths are searched, since on a busy machine a frame's cause may truly be that it had no CPU.
    ran = {(part["thread"], part["kind"]) for hitch in stream["hitches"] for part in hitch["path"] if part["ns"] > 15e6}
    assert {("loader", "cpu"), ("stutter", "cpu"), ("stutter", "io")} <= ran
    assert "fetch_scores (stutter.c:" in work.judder("report", "run.judder").stdout


@pytest.mark.parametrize("header", ["traces", "stats", "profile", "runtime"])
def test_each_header_compiles_alone(work, header):
    (work.folder / "alone.c").write_text(f"#include <judder/{header}.h>\n")
    for defined in "-DJD_UNUSED", "-DJD_DISABLE":
        assert not work.run("gcc", "-Wall", "-fsyntax-only", defined, f"-I{work.prefix}/include", "alone.c").stderr
