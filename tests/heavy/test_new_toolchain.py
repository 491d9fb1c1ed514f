"""The newest gcc and Lua 5.4 that conda-forge has. tests/long/test_fresh_debian.py has a whole new system."""

import os
import subprocess

from e2e import test_runtimes
from harness import ROOT
from ports import quietly
from pythons import conda_program


def newest_gcc(folder):
    """Returns a command that runs it against this system's C library, in place of the one that it comes with."""
    libraries = "/usr/lib/" + subprocess.check_output(["gcc", "-print-multiarch"], text=True).strip()
    options = f"--sysroot=/ -B{libraries} -L{libraries} -Wl,-rpath-link,{libraries}"
    command = folder / "newest-gcc"
    command.write_text(f'#!/bin/sh\nexec "{conda_program("gcc", "gcc", "gcc")}" {options} "$@"\n')
    command.chmod(0o755)
    return command


def test_the_newest_gcc_builds_everything_without_a_warning(work):
    build = work.folder / "build"
    options = ["-DJUDDER_TESTS=ON", "-DJUDDER_WERROR=ON", "-DJUDDER_I386=OFF", "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O2"]
    options.append("-DGOLD_PROGRAM=OFF")  # this gcc gives the linker an option that gold lacks
    quietly("cmake", "-S", ROOT, "-B", build, f"-DCMAKE_C_COMPILER={newest_gcc(work.folder)}", *options)
    quietly("nice", "-n", "19", "cmake", "--build", build, "-j", str(os.cpu_count()))
    quietly("nice", "-n", "19", "ctest", "--test-dir", build, "--output-on-failure", "-j", str(os.cpu_count()))
    assert "memcpy" not in quietly("nm", "-u", build / "libjudder.a").split()


def test_the_newest_gcc_checks_the_formats_of_traces(work):
    (work.folder / "bad.c").write_text('#include <judder.h>\nJD_TRACE(a, "");\nvoid f() { jd_trace(a, "%s", 1); }')
    command = [newest_gcc(work.folder), "-Werror=format", "-fsyntax-only", f"-I{work.prefix}/include", "bad.c"]
    assert "-Werror=format" in work.run(*command, status=1).stderr


def test_stacks_are_exact_in_the_newest_lua(work):
    lua = conda_program("lua54", "lua", "lua=5.4").parent.parent
    flags = ["-U_GNU_SOURCE", f"-I{lua}/include", f"-L{lua}/lib", f"-Wl,-rpath,{lua}/lib", "-llua"]
    host = work.build(test_runtimes.LUA / "host.c", test_runtimes.LUA / "frames.c", *flags, packages=["judder"])
    done = work.record(host, test_runtimes.RUNTIMES / "scenes.lua", flags=["--keep", "all"])
    frames = {scene: frame for frame, scene in map(str.split, done.stdout.splitlines())}
    stacks = {scene: test_runtimes.stack_of_sleep(work, frames[scene]) for scene in test_runtimes.LUA_STACKS}
    for scene in stacks:
        test_runtimes.test_a_lua_stack_is_exact(stacks, scene)
