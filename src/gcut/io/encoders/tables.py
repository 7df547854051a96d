"""The table as CSV."""

import csv
from pathlib import Path

from gcut.io.listing import Listing
from gcut.types.strips import row_strips

_FORMULA_STARTS = ("=", "+", "-", "@")
_LONGEST_CELL = 32_767  # Excel spills a longer one into rows of its own.


def write_table(listing: Listing, path: Path) -> None:
    """The table, with the unit and the file's name in each row so that tables can be joined."""
    *figures, neighbours = listing.table.values()
    ending = as_text(listing.unit), as_text(listing.file)
    with path.open("x", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(as_text, [*listing.table, "unit", "file"]))
        for rows in row_strips(len(neighbours), len(figures)):
            lists = (" ".join(map(str, labels)) for labels in neighbours[rows])
            cells = (cell if len(cell) <= _LONGEST_CELL else "" for cell in lists)
            columns = (column[rows].tolist() for column in figures)
            writer.writerows(row + ending for row in zip(*columns, cells, strict=True))


def as_text(cell: str) -> str:
    """A cell that a spreadsheet will not run, even one that splits at semicolons or tabs."""
    parts = " ".join(cell.split()).split(";")
    is_formula = (part.lstrip(' "').startswith(_FORMULA_STARTS) for part in parts)
    return ";".join("'" * risky + part for part, risky in zip(parts, is_formula, strict=True))
