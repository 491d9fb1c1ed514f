"""The tests of Python, on the versions that Debian lacks, with the package that pip builds from this checkout."""

import pytest
from e2e.test_python import (  # noqa: F401
    test_a_script_cannot_tell,
    test_a_stall_names_the_holder_of_the_interpreter_lock,
    test_every_collection_is_a_pause,
    test_stacks_are_those_that_python_gives,
    test_threads_bear_their_names_or_their_targets,
)
from e2e.test_python_api import (  # noqa: F401
    run,
    test_calls_are_counted_exactly,
    test_it_is_silent_at_shutdown_and_over_fork,
)
from e2e.test_python_counts import (  # noqa: F401
    test_a_script_that_counts_too_has_each_call_once,
    test_every_call_counts_and_the_script_keeps_its_own_hooks,
    test_the_standard_librarys_counts_are_those_of_cprofile,
)
from harness import ROOT
from pythons import conda_program, conda_python, install_with_pip


@pytest.fixture(scope="module", params=["3.12", "3.13", "3.14"])
def python(request, tmp_path_factory):
    return [install_with_pip(conda_python(request.param), tmp_path_factory.mktemp("pip"))]


def test_pip_installs_the_types(python):
    (folder,) = python[0].parent.parent.glob("lib/python3*/site-packages/judder")
    assert (folder / "py.typed").exists() and (folder / "_native.pyi").exists()


@pytest.mark.parametrize("python", ["3.14"], indirect=True)
def test_a_free_threaded_build_is_told_what_it_gets(work, python):
    free = conda_program("python314t", "python3", "python-freethreading=3.14", "setuptools", "pip")
    refusal = "judder has no module for free-threaded CPython 3.14"
    assert refusal in work.run(free, "-B", ROOT / "bindings/python/setup.py", "--version", status=1).stderr

    # It finds the module that was built for the same version with the lock.
    packages = python[0].parent.parent / "lib/python3.14/site-packages"
    done = work.record(free, "-c", "import judder", env={"PYTHONPATH": str(packages)}, status=1)
    assert f"ImportError: {refusal}" in done.stderr
    assert "only its native side was recorded" in done.stderr and "free-threaded builds cannot" in done.stderr
