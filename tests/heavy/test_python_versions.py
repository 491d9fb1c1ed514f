"""The tests of Python, on the versions that Debian lacks, with the package that pip builds from this checkout."""

import pytest
from e2e.test_python import (  # noqa: F401
    test_a_script_cannot_tell,
    test_a_stall_names_the_holder_of_the_interpreter_lock,
    test_every_collection_is_a_pause,
    test_stacks_are_those_that_python_gives,
)
from e2e.test_python_api import (  # noqa: F401
    run,
    test_calls_are_counted_exactly,
    test_it_is_silent_at_shutdown_and_over_fork,
)
from pythons import conda_python, install_with_pip


@pytest.fixture(scope="module", params=["3.12", "3.13"])
def python(request, tmp_path_factory):
    return [install_with_pip(conda_python(request.param), tmp_path_factory.mktemp("pip"))]


def test_pip_installs_the_types(python):
    (folder,) = python[0].parent.parent.glob("lib/python3*/site-packages/judder")
    assert (folder / "py.typed").exists() and (folder / "_native.pyi").exists()
