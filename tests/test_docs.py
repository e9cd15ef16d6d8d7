"""The manual's Python examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from ghostbench.app.gui.manual import anchor_of
from tools import reference

DOCS = Path(__file__).resolve().parent.parent / "docs"
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page):
    return [anchor_of(heading) for heading in re.findall(r"^#+ (.*)", prose(page), re.M)]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("scan", "--out", "scan.h5")[0] == 0
    names = {"__name__": "example"}
    for code in examples(page):
        exec(compile(code, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        # The installed manual has only its own pages.
        is_installed = page.name == "README.md" or DOCS in target.resolve().parents
        if not (target.is_file() and is_installed) or (anchor and anchor not in anchors(target)):
            broken.append(f"{name}#{anchor}")
    assert broken == []


def test_the_python_reference_follows_the_docstrings():
    assert reference.PAGE.read_text("utf-8") == reference.reference(), "python -m tools.reference"
