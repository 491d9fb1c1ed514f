"""scripts/pytest gives a second try to chance, and to nothing else."""

import pytest
from harness import ROOT

FAILS_ONCE = """
import pathlib
def test_it():
    mark = pathlib.Path(__file__).with_suffix(".ran")
    has_run = mark.exists()
    mark.touch()
    assert has_run{more}
"""


@pytest.mark.parametrize(
    ("name", "more", "passes"),
    [
        ("test_sampled", "", True),
        ("test_sampled", " and False", False),
        ("test_sampled", ", 'exit status -11'", False),
        ("test_harm", "", False),
    ],
)
def test_a_failure_runs_again_only_if_it_may_be_chance(work, name, more, passes):
    (work.folder / f"{name}.py").write_text(FAILS_ONCE.format(more=more))
    environment = {"PYTHONPATH": str(ROOT / "tests"), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [ROOT / "scripts" / "pytest", "build", 0, "-p", "second_try", f"{name}.py"]
    done = work.run(*command, env=environment, status=None)
    assert "1 failed" in done.stdout
    assert (done.returncode == 0) == passes
