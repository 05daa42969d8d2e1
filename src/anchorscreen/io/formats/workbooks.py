"""The cells of a spreadsheet, as the text that it shows."""

from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from anchorscreen.errors import InputError, nearest, some

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def workbook_rows(path: Path, worksheet: str | None) -> list[list[str]]:
    has_merges = path.suffix.lower() != ".ods"  # which the library can tell
    try:
        book = CalamineWorkbook.from_path(path)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=has_merges)
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise InputError(f"not a workbook that can be read ({error}).") from None
    sheet = _chosen(sheets, worksheet)
    given = [
        [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row]
        for row in sheet.to_python(skip_empty_area=False)
    ]
    rows = [row.copy() for row in given]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if has_merges else ():
        # A label merged over its replicates names them all. A title above the header names none.
        if left == right or any(all(row[left : right + 1]) for row in given[:top]):
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = given[top][left : left + 1] * len(row[left : right + 1])
    return rows


def _chosen(sheets: dict[str, CalamineSheet], worksheet: str | None) -> CalamineSheet:
    filled = [name for name, sheet in sheets.items() if min(sheet.height, sheet.width) > 1]
    chosen = worksheet if len(filled) > 1 else None
    if chosen is None and len(filled) > 1:
        raise InputError(
            f"several sheets hold data. Set `worksheet` to one of {some(filled)} "
            "(for a sample sheet, `sample_worksheet`)."
        )
    if chosen is not None and chosen not in sheets:
        raise InputError(f"there is no sheet {chosen!r}. {nearest(chosen, sheets)}")
    return sheets[chosen or (filled or [*sheets])[0]]
