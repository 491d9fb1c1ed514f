"""The PKGBUILD and the RPM spec give packages whose judder explains a hitch, in a 32-bit program too.

They are built by Debian's makepkg and rpmbuild, and unpacked. So the names of their dependencies are not checked.
"""

import platform
import shutil

import pytest
from harness import ROOT, Workspace, unprivileged
from heavy.test_install import assert_explains_a_hitch, make
from ports import JOBS, quietly


@pytest.fixture
def tarball(work):
    make(ROOT, "dist", f"BUILD={work.folder}")
    return next(work.folder.glob("judder-*.tar.gz"))


def assert_works(work, package):
    root = work.folder / "root"
    root.mkdir()
    quietly("bsdtar", "-xf", package, "-C", root)
    assert_explains_a_hitch(work, root / "usr")
    assert [path.resolve() for path in root.glob("usr/lib*/python3*/*-packages/judder")] == [
        root / "usr/lib/judder/python/judder"
    ]
    if platform.machine() == "x86_64":
        packaged = Workspace(root / "usr", work.folder)
        packaged.compiler = "i686-linux-gnu-gcc"
        source = work.folder / "sleeper.c"
        source.write_text("#include <unistd.h>\nint main(void) { for (int n = 0; n < 11; n++) usleep(1000); }\n")
        packaged.record(packaged.build(source), flags=["--frame-at", "usleep"])
        assert packaged.frame_counts() == [10]


def test_the_pkgbuild(work, tarball):
    shutil.copy(ROOT / "packaging" / "PKGBUILD", work.folder)
    work.run("makepkg", "--nodeps", env={"CMAKE_BUILD_PARALLEL_LEVEL": str(JOBS)}, timeout=3600, **unprivileged())
    assert_works(work, next(work.folder.glob("judder-*.pkg.tar*")))


def test_the_rpm_spec(work, tarball):
    work.run("rpmbuild", "--nodeps", "-tb", tarball, timeout=3600)
    package = next(work.folder.glob("rpmbuild/RPMS/*/judder-*.rpm"))
    needs = quietly("rpm", "--query", "--package", "--requires", package).splitlines()
    assert "libc.so.6" not in needs, "the 32-bit agent must not pull in a 32-bit C library"
    assert_works(work, package)
