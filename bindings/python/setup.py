"""Builds the package for the running interpreter, from a checkout of judder. cmake/Python.cmake builds the same."""

import pathlib
import re
import runpy
import sys

from setuptools import Extension, setup  # type: ignore[import]
from setuptools.command.build_ext import build_ext  # type: ignore[import]

HERE = pathlib.Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SHARED = ["src/runtimes/cpython/module/*.c", "src/runtimes/cpython/*.c"]
VERSION = re.findall(r"project\(judder VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]

if refusal := runpy.run_path(str(HERE / "judder" / "_support.py"))["refusal"]():
    sys.exit(refusal)


def extension(name: str, *patterns: str) -> Extension:
    return Extension(
        name,
        sorted(str(path) for pattern in (*patterns, *SHARED) for path in ROOT.glob(pattern)),
        include_dirs=[str(ROOT / "src"), str(ROOT / "include")],
        define_macros=[("_GNU_SOURCE", None), ("JUDDER_VERSION", f'"{VERSION}"')],
        undef_macros=["_FORTIFY_SOURCE"],
        extra_compile_args=["-std=gnu11", "-O2", "-fvisibility=hidden", "-fno-plt"],
        extra_link_args=[f"-Wl,-z,now,-z,nodelete,--version-script,{HERE / 'exports.map'}"],
    )


class Build(build_ext):  # type: ignore[misc]
    def build_extensions(self) -> None:
        self.compiler.src_extensions = [*self.compiler.src_extensions, ".S"]
        super().build_extensions()

    def get_ext_filename(self, name: str) -> str:
        """The agent looks for its module by a name that needs nothing but Python's version."""
        if name.endswith("_watch"):
            return f"{name.replace('.', '/')}-3.{sys.version_info.minor}.so"
        return str(super().get_ext_filename(name))


setup(
    version=VERSION,
    packages=["judder"],
    package_data={"judder": ["py.typed", "*.pyi"]},
    include_package_data=False,
    ext_modules=[
        extension("judder._watch"),
        extension(
            "judder._native",
            "bindings/python/native/*.c",
            *(f"src/{layer}/*.[cS]" for layer in ("inprocess/writer", "inprocess/client", "wire/trace")),
        ),
    ],
    cmdclass={"build_ext": Build},
    options={"build_ext": {"force": True}},  # setuptools does not follow headers
)
