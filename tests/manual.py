"""Reads the manual's pages. docs/architecture.md says what each kind of block promises."""

import dataclasses
import pathlib
import re

from harness import ROOT

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclasses.dataclass
class Block:
    language: str
    text: str

    @property
    def file_name(self):
        """A block that starts with a file's name, in a comment, is saved as that file."""
        named = re.match(r"(?:/\*|#) (\w+\.(?:c|py))\b", self.text)
        return named and named[1]


@dataclasses.dataclass
class Page:
    path: pathlib.Path

    def __post_init__(self):
        self.text = self.path.read_text()
        self.prose = FENCE.sub("", self.text)
        self.blocks = [Block(*found) for found in FENCE.findall(self.text)]

    def blocks_of(self, language):
        return [block for block in self.blocks if block.language == language]

    def anchors(self):
        """As GitHub makes them."""
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    def links(self):
        """The file and the anchor of each link within the project."""
        targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", self.prose)
        return [((self.path.parent / file).resolve() if file else self.path, anchor) for file, anchor in targets]


PAGES = [Page(path) for path in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))]


def page_of(work, text):
    """A made-up page, to show that a check can fail."""
    (work.folder / "page.md").write_text(text)
    return Page(work.folder / "page.md")
