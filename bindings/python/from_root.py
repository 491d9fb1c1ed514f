"""The build backend of the repository's root, where `pip install git+URL` starts. It builds the package in this folder.

A frontend runs each hook in a process of its own, and gives it absolute paths.
"""

import os

from setuptools.build_meta import (  # type: ignore[import]
    build_wheel,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

__all__ = ["build_sdist", "build_wheel", "get_requires_for_build_wheel", "prepare_metadata_for_build_wheel"]

os.chdir(os.path.dirname(os.path.abspath(__file__)))


class UnsupportedOperation(Exception):
    """Tells a frontend to build the wheel straight from the sources."""


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("run `make dist` for judder's source archive, which pip can install")
