"""The manual's examples run, its links lead somewhere, and it shows every dialog."""

import re
import shlex
from pathlib import Path

import pytest

from ghostbench.app.gui import main_window, menus
from ghostbench.app.gui.dialogs import Dialog
from ghostbench.app.gui.manual import anchor_of
from tools import reference
from tools.screenshots.files import picture_name

DOCS = Path(__file__).resolve().parent.parent / "docs"
README = DOCS.parent / "README.md"
PAGES = [README, *sorted(DOCS.rglob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page):
    return [anchor_of(heading) for heading in re.findall(r"^#+ (.*)", prose(page), re.M)]


def examples(page, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pictures():
    return {name for page in PAGES for name in re.findall(r"!\[.*\]\(.*images/(.*)\)", prose(page))}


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
        is_installed = page == README or DOCS in target.resolve().parents
        if not (target.is_file() and is_installed) or (anchor and anchor not in anchors(target)):
            broken.append(f"{name}#{anchor}")
    assert broken == []


def test_the_python_reference_follows_the_docstrings():
    assert reference.PAGE.read_text("utf-8") == reference.reference(), "python -m tools.reference"


def test_the_readmes_commands_run_as_typed_in_an_empty_folder(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _install, _test, *others = examples(README, "sh")
    activation, *commands = (shlex.split(x, comments=True) for x in "".join(others).splitlines())
    assert activation == [".", ".venv/bin/activate"]
    assert commands
    for program, *arguments in commands:
        status, _, complaint = cli(*arguments)
        assert (program, status) == ("ghostbench", 0), complaint


def test_ci_calls_the_readmes_test_command():
    command = examples(README, "sh")[1].strip()
    assert "pytest" in command
    assert f"\n{command} " in (DOCS.parent / ".ci" / "run").read_text("utf-8")


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/([^/)]*)\)", prose(README), re.M)
    assert sorted(listed) == sorted(page.name for page in DOCS.glob("*.md"))


def test_every_dialog_has_its_picture_in_the_manual():
    named = *vars(menus).values(), *vars(main_window).values()
    dialogs = {kind for kind in named if isinstance(kind, type) and issubclass(kind, Dialog)}
    assert len(dialogs) > 10
    assert {f"{picture_name(kind)}.png" for kind in dialogs} - pictures() == set()


def test_every_picture_is_on_a_page():
    assert {path.name for path in (DOCS / "images").iterdir()} == pictures()
