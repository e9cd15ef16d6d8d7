"""Read one sheet of a spreadsheet as rows of cells."""

import re
import zipfile
from pathlib import Path

from python_calamine import CalamineWorkbook

from ...common.errors import SettingError
from ...common.messages import Message
from .decimal_mark import Commas
from .limits import MAX_TABLE_BYTES, MAX_TABLE_CELLS, check_bytes, check_file, reading_as
from .rows import SEPARATOR, Rows

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_KIND = "a spreadsheet"


def read_sheet(path: Path, name: str | None) -> tuple[Rows, str]:
    """The cells, and a note of which sheet they are from if that was chosen here."""
    check_file(path, MAX_TABLE_BYTES)
    if zipfile.is_zipfile(path):
        _check_extent(path)
    with reading_as(path, _KIND), CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        wanted = [sheet for sheet in names if name is None or sheet.casefold() == name.casefold()]
        sheets = {
            sheet: [
                tuple(map(_as_text, row))
                for row in book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(False)
            ]
            for sheet in wanted
        }
    # A sheet of notes or settings is far smaller than one of readings.
    digits = {
        sheet: sum(cell[-1:].isdigit() for row in rows for cell in row)
        for sheet, rows in sheets.items()
    }
    filled = [sheet for sheet in sheets if 4 * digits[sheet] >= max(digits.values())]
    if len(filled) != 1:
        problem = "has readings on several sheets" if filled else f"has no sheet {name!r}"
        raise SettingError(
            f"{path.name} {problem}; "
            + Message("choose with {key} from {names}.", names=", ".join(names))
        )
    note = f"Read the sheet {filled[0]}, which has the most numbers." if len(sheets) > 1 else ""
    lines = [SEPARATOR.join(row).replace("\n", " ") for row in sheets[filled[0]]]
    return Rows(path.name, "\n".join(lines), SEPARATOR, Commas.UNKNOWN), note


def _as_text(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    text = repr(value).removesuffix(".0")
    # A stored 1.234 is not in doubt; a fourth decimal keeps it from looking like thousands.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def _check_extent(path: Path) -> None:
    """The reader allocates a sheet's whole rectangle, so one stray far cell can exhaust memory."""
    cells = 0
    with reading_as(path, _KIND), zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        for member in archive.namelist():
            with archive.open(member) as part:
                if last := _LAST_CELL.search(part.read(4096)):
                    columns = sum((c - 64) * 26**i for i, c in enumerate(reversed(last[1])))
                    cells = max(cells, columns * int(last[2]))
    check_bytes(path, unpacked, MAX_TABLE_BYTES)
    if cells > MAX_TABLE_CELLS:
        raise ValueError(
            f"A sheet of {path.name} spans {cells:,} cells, over the limit of {MAX_TABLE_CELLS:,}; "
            "delete the stray cells far from the table."
        )
