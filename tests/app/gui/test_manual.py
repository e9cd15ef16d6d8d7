import pytest
from PySide6.QtCore import QPoint, QUrl

from ghostbench.app.gui.manual import ManualDialog


@pytest.fixture
def manual(window):
    window.menus.actions["Manual"].trigger()
    return window.findChild(ManualDialog)


def test_help_opens_at_the_tutorial(manual):
    assert manual.isVisible()
    assert manual.page.toPlainText().startswith("Tutorial")


def test_a_link_goes_to_its_heading_and_back(manual):
    manual.page.anchorClicked.emit(QUrl("scanning.md#what-a-scan-does"))
    assert manual.pages.currentItem().text() == "Scanning"
    top = manual.page.cursorForPosition(QPoint(20, 8))
    assert top.block().text() == "What a scan does"
    manual.page.backward()
    assert manual.pages.currentItem().text().startswith("Tutorial")


def test_a_search_leaves_the_pages_that_hold_the_words(manual):
    manual.search.setText("lost reference")
    items = (manual.pages.item(index) for index in range(manual.pages.count()))
    (found,) = (item for item in items if not item.isHidden())
    manual.pages.setCurrentItem(found)
    assert manual.page.path.name == "sr830.md"
    assert manual.page.textCursor().selectedText() == "lost reference"
