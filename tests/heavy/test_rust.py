"""Rust's locks are raw futexes, and its names are mangled."""

import pytest
from harness import PROGRAMS


@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]])
def test_a_rust_mutex_leads_to_a_demangled_name(work, mangling):
    libraries = work.prefix / "lib"
    linking = ["-L", libraries, f"-Clink-arg=-Wl,-rpath,{libraries}"]
    work.run("/usr/bin/rustc", "--edition=2021", "-O", "-g", *mangling, *linking, PROGRAMS / "languages.rs")
    work.record("./languages")
    cause = max(work.report()["streams"][0]["hitches"], key=lambda hitch: hitch["lost_ns"])["cause"]
    assert (cause["kind"], cause["thread"], cause["via"][0]["wait"]) == ("sleep", "loader", "futex")
    assert "languages::assets::decode" in cause["stack"]
