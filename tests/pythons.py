"""Other versions of Python, with judder's package."""

import pathlib
import shutil
import subprocess

from harness import ROOT


def conda_program(name, program, *packages):
    folder = subprocess.check_output([ROOT / "scripts" / "conda", name, *packages], text=True).strip()
    return pathlib.Path(folder) / "bin" / program


def conda_python(version):
    return conda_program(f"python{version.replace('.', '')}", "python3", f"python={version}", "setuptools", "pip")


def install_with_pip(python, folder):
    """Returns the interpreter of a new virtual environment. pip builds in the tree, so it is given a copy."""
    for part in ["src", "include", "bindings/python"]:
        shutil.copytree(ROOT / part, folder / "checkout" / part, ignore=shutil.ignore_patterns("build"))
    shutil.copy(ROOT / "CMakeLists.txt", folder / "checkout")
    subprocess.run([python, "-m", "venv", "--system-site-packages", "--without-pip", folder / "venv"], check=True)
    inner = folder / "venv" / "bin" / "python3"
    install = ["install", "--quiet", "--no-index", "--no-build-isolation", folder / "checkout" / "bindings" / "python"]
    subprocess.run([inner, "-m", "pip", *install], check=True)
    return inner
