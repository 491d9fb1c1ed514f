"""The manual's links hold, its reference is whole, and what it quotes exists. test_docs.py runs its code."""

import re

import pytest
from e2e.test_help import commands_of
from harness import ROOT
from manual import PAGES, Page, page_of

REFERENCE = Page(ROOT / "docs/reference.md")
OPTION = r"(?<![\w-])--?[a-zA-Z][\w-]*"


def faults_in(check, *context):
    return [f"{page.path.relative_to(ROOT)}: {fault}" for page in PAGES for fault in check(page, *context)]


def broken_links(page):
    for path, anchor in page.links():
        if not path.exists() or (anchor and anchor not in Page(path).anchors()):
            yield f"{path.name}#{anchor}"


def test_links_and_anchors_lead_somewhere(work):
    assert not faults_in(broken_links)
    page = page_of(work, "# A `b`\n[x](#a-b) [x](page.md#c) [x](gone.md)")
    assert list(broken_links(page)) == ["page.md#c", "gone.md#"]


def test_the_readme_lists_every_page():
    assert not {page.path for page in PAGES[1:]} - {path for path, _ in PAGES[0].links()}


@pytest.fixture
def options(work):
    """Those of each command, short and long."""
    heads = {
        name: re.findall(r"^ +(-\w)?,? +(--[\w-]+)", work.judder(name, "--help").stdout, re.M)
        for name in commands_of(work)
    }
    return {name: {word for pair in pairs for word in pair if word} for name, pairs in heads.items()}


def test_the_reference_has_just_the_commands_and_options_that_exist(options):
    listed = {name: set() for name in options}
    for words, commands in re.findall(r"^\| (`-.*?) \| (.*?) \|", REFERENCE.prose, re.MULTILINE):
        for name in re.findall(r"`(\w+)`", commands):
            listed[name] |= set(re.findall(OPTION, words))
    assert listed == options
    for name in options:
        assert re.search(rf"^\|[^|]*`{name}[ `]", REFERENCE.prose, re.MULTILINE), name


def unknown_options(page, options):
    """This reaches the commands that cannot be run: those in sentences, tables and units."""
    code = [*re.findall(r"`([^`]+)`", page.prose), *(block.text for block in page.blocks if block.language != "text")]
    for text in code:
        for name, rest in re.findall(r"(?<![\w.-])judder (\w+)([^\n|#)]*)", text.replace("\\\n", "")):
            if name in options:
                words = re.findall(OPTION, rest.split(" -- ")[0])
                yield from (f"{name} {word}" for word in words if word not in {"--help", *options[name]})


def test_commands_are_shown_with_their_own_options(work, options):
    assert not faults_in(unknown_options, options)
    page = page_of(work, "`judder run --json -- ./game --level 3`")
    assert list(unknown_options(page, options)) == ["run --json"]


def test_the_reference_has_every_variable():
    sources = [path for folder in ("src", "bindings") for path in (ROOT / folder).rglob("*.[ch]")]
    read = {name for path in sources for name in re.findall(r'"(JUDDER_[A-Z_]+)"', path.read_text())}
    assert read == set(re.findall(r"^\| `(JUDDER_[A-Z_]+)", REFERENCE.prose, re.MULTILINE))


def test_the_index_has_just_the_public_names():
    headers = "".join(path.read_text() for path in (ROOT / "include").rglob("*.h"))
    code = re.sub(r"/\*.*?\*/|enum jd_\w+|\w*##\w*", "", headers, flags=re.DOTALL)
    public = r"\b(?:jd|JD)_\w*[^\W_]\b"
    index = (ROOT / "docs/api.md").read_text().split("## Index")[1]
    names = set(re.findall(public, code)) - {"JD_API"}
    assert set(re.findall(public, index)) == names
    assert not faults_in(lambda page: set(re.findall(public, page.prose)) - names)


def made_up_messages(page, executable):
    for quote in re.findall(r'"([^"]+)"', page.prose):
        if re.sub(r"^(NAME|SYMBOL|FILE)", "", quote).rstrip(".").encode() not in executable:
            yield quote


def test_troubleshooting_quotes_real_messages(work):
    executable = work.executable.read_bytes()
    assert not list(made_up_messages(Page(ROOT / "docs/troubleshooting.md"), executable))
    page = page_of(work, '"FILE is stale", and "FILE is mouldy"')
    assert list(made_up_messages(page, executable)) == ["FILE is mouldy"]
