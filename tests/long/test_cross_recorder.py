"""All of judder, cross-built for ARM, under qemu-user."""

import pytest
from e2e import test_causes, test_presents, test_statistics
from ports import AARCH64, ARM, JOBS, PORTS, PortWorkspace, install_everything, quietly, spare_the_emulator, sysroot


@pytest.mark.parametrize("port", [AARCH64, ARM], ids=["aarch64", "arm"])
def test_units(tmp_path, port):
    # Its simulations take minutes with emulated floating point.
    quietly(
        "ctest",
        "--exclude-regex",
        "test_compare",
        "--test-dir",
        install_everything(port, tmp_path),
        "--output-on-failure",
        "-j",
        JOBS,
    )


@pytest.mark.parametrize("name", ["aarch64", "aarch64-16k", "aarch64-64k", "arm", "arm-time64"])
def test_waits_get_their_stacks(work, name):
    port, tree = PORTS[name], work.folder / "tree"
    install_everything(port, tree)
    spare_the_emulator(tree)
    assert (tree / "share/man/man1/judder-run.1").exists()
    work = PortWorkspace(port, tree, work.folder, sysroot(port.debian))

    waits = ["mutex", "condition", "rwlock", "futex", "join", "pipe"]
    printed = work.record(work.build("hitches.c", packages=["sdl2"]), *waits, flags=["--refresh", "50"]).stdout
    (stream,) = work.report()["streams"]
    for wait, hitch in test_presents.named_hitches(stream, printed).items():
        cause = hitch["cause"]
        assert (wait, cause["kind"], cause["thread"]) == (wait, "sleep", "worker")
        assert [step["wait"] for step in cause["via"]] == [test_causes.THROUGH_A_WORKER[wait]]
        assert "slow_job" in cause["stack"]

    work.record(work.build("statistics.c", packages=["judder"]), "kinds")
    assert test_statistics.KINDS in work.judder("stats", "run.judder").stdout
