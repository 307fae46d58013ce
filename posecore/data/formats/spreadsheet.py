"""Cells as spreadsheets save and open them."""

import re
from collections.abc import Iterable

from .reading import number

_MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-")
_FORMULA_STARTS = ("=", "+", "-", "@", "'")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'\s])\d{3}([.,]\d*)?")


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The table's decimal mark; None if its commas may just as well group thousands."""
    sure, seen = set(), set()
    for cell in cells:
        if (place := max(cell.rfind("."), cell.rfind(","))) >= 0 and cell[place + 1 : place + 2].isdigit():
            seen.add(cell[place])
            if not (grouped := _GROUPED.fullmatch(cell)) or grouped[2]:
                sure.add(cell[place])
    if len(sure) == 1:
        return sure.pop()
    if "," not in seen:
        return "."
    return "," if seen == {","} and separator == ";" else None


def read_cell(cell: str, mark: str | None) -> float | None:
    """A number, or None for an empty cell."""
    if cell.lower() in _MISSING:
        return None
    text = cell.replace("\N{MINUS SIGN}", "-")
    if (grouped := _GROUPED.fullmatch(text)) and grouped[1] != mark:
        if mark is None and grouped[1] in ".," and not grouped[2]:
            raise ValueError(
                f"{cell!r} may be a decimal or thousands; save numbers without grouping, as 1234.5"
            )
        text = text.replace(grouped[1], "", 1)
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return number(cell)


def as_text(name: str) -> str:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{name}" if name.startswith(_FORMULA_STARTS) else name


def from_text(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell
