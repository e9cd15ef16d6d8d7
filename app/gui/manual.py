"""The manual in a window of its own. Its pages are installed with the program."""

import re
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextTable,
)
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QTextBrowser, QWidget

from ...docs import FOLDER
from .dialogs import Dialog
from .widgets import button, column, row
from .workspace import Workspace

_FIRST_PAGES = ("tutorial", "window", "benches", "scanning")
_PICTURE_WIDTH = 760
_PATH = Qt.ItemDataRole.UserRole


class ManualDialog(Dialog):
    """A list of the pages, which a search narrows, beside the page on show."""

    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__("ghostbench manual", workspace, parent, (1100, 720))
        self._texts = {
            path: path.read_text("utf-8") for path in sorted(FOLDER.rglob("*.md"), key=_place)
        }
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.pages, self.page = QListWidget(), _Page()
        self.pages.setFixedWidth(250)
        for path, text in self._texts.items():
            item = QListWidgetItem(text.partition("\n")[0].lstrip("# "), self.pages)
            item.setData(_PATH, path)
        back = button("Back", self.page.backward)
        back.setEnabled(False)
        for each in (back, self.close_button):
            each.setAutoDefault(False)  # Enter finds the next match.
        side = column(self.search, self.pages, row(back, self.close_button))
        self.setLayout(row(side, self.page, grows=self.page))

        self.page.backwardAvailable.connect(back.setEnabled)
        self.page.sourceChanged.connect(self._follow_page)
        self.pages.currentItemChanged.connect(self._open)
        self.search.textChanged.connect(self._narrow)
        self.search.returnPressed.connect(lambda: self.page.find(self.search.text()))
        self.pages.setCurrentRow(0)

    def _items(self) -> list[QListWidgetItem]:
        return [self.pages.item(index) for index in range(self.pages.count())]

    def _open(self, item: QListWidgetItem | None) -> None:
        if item and item.data(_PATH) != self.page.path:
            self.page.setSource(QUrl.fromLocalFile(item.data(_PATH)))
            self.page.find(self.search.text())

    def _follow_page(self) -> None:
        for item in self._items():
            if item.data(_PATH) == self.page.path:
                self.pages.setCurrentItem(item)

    def _narrow(self, words: str) -> None:
        for item in self._items():
            item.setHidden(words.casefold() not in self._texts[item.data(_PATH)].casefold())
        self.page.moveCursor(QTextCursor.MoveOperation.Start)
        self.page.find(words)


def _place(path: Path) -> tuple[int, int, str]:
    """The pages that a newcomer needs come first, and the instruments' last."""
    rank = _FIRST_PAGES.index(path.stem) if path.stem in _FIRST_PAGES else len(_FIRST_PAGES)
    return rank, len(path.parts), path.stem


class _Page(QTextBrowser):
    """Qt reads Markdown, but neither finds its headings nor gives its tables any room."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.path = Path()
        self.document().setDocumentMargin(18)
        self.anchorClicked.connect(self._follow)
        self.sourceChanged.connect(self._lay_out)

    def loadResource(self, kind: int, name: QUrl | str) -> object:
        resource = super().loadResource(kind, name)
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return resource
        picture = QImage.fromData(resource)
        if picture.width() > _PICTURE_WIDTH:
            picture.setDevicePixelRatio(picture.width() / _PICTURE_WIDTH)
        return picture

    def _follow(self, link: QUrl) -> None:
        target = self.source().resolved(link)
        if target.isLocalFile() and target.path().endswith(".md"):
            self.setSource(target)
        else:
            QDesktopServices.openUrl(target)

    def _lay_out(self, source: QUrl) -> None:
        self.path, document = Path(source.toLocalFile()), self.document()
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                style = table.format()
                style.setCellPadding(4)
                style.setBorderCollapse(True)
                table.setFormat(style)
        block = document.begin()
        while block.isValid():
            if block.blockFormat().headingLevel():
                _mark_heading(block)
            block = block.next()
        self.scrollToAnchor(source.fragment())


def _mark_heading(block: QTextBlock) -> None:
    spacing, anchor = QTextBlockFormat(), QTextCharFormat()
    spacing.setTopMargin(18)
    spacing.setBottomMargin(6)
    anchor.setAnchor(True)
    anchor.setAnchorNames([anchor_of(block.text())])
    cursor = QTextCursor(block)
    cursor.mergeBlockFormat(spacing)
    cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
    cursor.mergeCharFormat(anchor)


def anchor_of(heading: str) -> str:
    """The name by which a Markdown link points to a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
