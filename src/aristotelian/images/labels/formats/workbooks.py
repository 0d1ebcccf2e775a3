"""Read the visible sheets of an .xlsx, .xls or .ods workbook."""

import io
import re
import zipfile
from pathlib import Path
from typing import Any

from aristotelian.errors import AristotelianError, first_line

# The starts of a zip archive (.xlsx, .ods) and of an .xls file.
WORKBOOK_STARTS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_ODS_MERGED_DOWN = re.compile(rb'number-rows-spanned="(?!1")')


def read_workbook(table: Path, content: bytes) -> dict[str, list[list[Any]]]:
    """Give the rows of each visible sheet. A cell that is merged over several rows is repeated in each of them."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    sheets = {}
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for each in book.sheets_metadata:
            if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible:
                sheet = book.get_sheet_by_name(each.name)
                sheets[each.name] = rows = sheet.to_python(skip_empty_area=False)
                for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
                    for row in rows[top + 1 : bottom + 1]:
                        if column < len(row) and any(cell != "" for cell in row):
                            row[column] = rows[top][column]
    except CalamineError as error:
        raise AristotelianError(
            f"{table} cannot be read as a workbook ({first_line(error)}). If it is an archive of images, unpack it. "
            "Otherwise save it again as .xlsx or CSV, with no password."
        ) from error
    if _is_merged_ods(content):
        raise AristotelianError(f"{table} has merged cells, which cannot be read from an .ods file. Save it as .xlsx.")
    return sheets


def _is_merged_ods(content: bytes) -> bool:
    """Say whether this is an .ods file with cells merged over rows, which calamine does not report."""
    if not content.startswith(WORKBOOK_STARTS[0]):
        return False
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return "content.xml" in archive.namelist() and bool(_ODS_MERGED_DOWN.search(archive.read("content.xml")))
