"""Reads each sheet of a workbook as a table."""

import io
from dataclasses import replace
from datetime import date, time, timedelta
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum

from desk.library.content import Table
from desk.library.grids import table_in
from desk.library.packages import decrypted, open_package


def read_workbook(data: bytes, password: str) -> list[Table]:
    data = decrypted(data, password)
    if data.startswith(b"PK"):
        open_package(data).close()
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    tables = []
    for sheet in workbook.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet:
            rows = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            grid = enumerate(([_plain(cell) for cell in row] for row in rows), 1)
            tables.append(table_in(grid, "point", sheet.name))
    return [replace(tables[0], sheet="")] if len(tables) == 1 else tables


def _plain(cell: Any) -> Any:
    if isinstance(cell, float):
        # A spreadsheet shows 15 digits; what lies past them is rounding noise.
        number = float(f"{cell:.15g}")
        return int(number) if number.is_integer() and abs(number) < 2**53 else number
    if isinstance(cell, date | time):
        return cell.isoformat()
    return str(cell) if isinstance(cell, timedelta) else cell
