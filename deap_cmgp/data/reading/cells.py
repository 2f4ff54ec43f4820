"""What one cell means: a number, a gap, a column's name or a spreadsheet formula."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

__all__ = [
    "clean",
    "decimal_mark",
    "is_gap",
    "looks_numeric",
    "name_key",
    "parse_number",
    "protect_cell",
    "restore_cell",
]

TEXT_GAPS = frozenset({"", "?"})
NUMBER_GAPS = TEXT_GAPS | {"-", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "#div/0!"}
INFINITIES = frozenset({"inf", "infinity", "∞"})

_SPACES = " \u00a0\u202f'\u2019"  # These only ever group thousands.
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}{_SPACES}]\d{{3}})+)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_TO_PYTHON = {mark: str.maketrans(mark, ".", group + _SPACES) for mark, group in (".,", ",.")}
_DRESSED_NUMBER = re.compile(
    r"[(+\u2212$€£ -]*[.,]?\d[\d.,\s'\u2019]*+(?:[eE][+-]?\d+)?[)%$€£\s-]*"
    r"|0[xX][\da-fA-F]{1,13}"
)
_FORMULA = re.compile(r"['\s]*[=+@-]|'*[\t\r]")


def protect_cell(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    Args:
        cell: A cell's text.

    >>> protect_cell("=1+1"), protect_cell("-1.5")
    ("'=1+1", '-1.5')
    """
    is_formula = _FORMULA.match(cell) and not any(n.fullmatch(cell) for n in _NUMBER.values())
    return "'" + cell if is_formula else cell


def restore_cell(cell: str) -> str:
    """Undo `protect_cell`.

    Args:
        cell: A cell's text.
    """
    return cell[1:] if cell.startswith("'") and protect_cell(cell[1:]) == cell else cell


def clean(cell: str) -> str:
    """The cell without surrounding spaces or protection, its accents in one spelling."""
    return unicodedata.normalize("NFC", restore_cell(cell.strip()).strip())


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What is left of a name when case, spaces and underscores are ignored."""
    return re.sub(r"[\s_]", "", clean(name)).casefold()


def is_gap(cell: str) -> bool:
    """Whether a clean cell stands for "no value" in a numeric column."""
    cell = cell.lower()
    return cell in NUMBER_GAPS or cell.lstrip("+-") in INFINITIES or cell == "-nan"


def looks_numeric(cell: str) -> bool:
    """Whether a clean cell is meant as a number, even one that we refuse, such as ``$5``."""
    return _DRESSED_NUMBER.fullmatch(cell) is not None


def _readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number."""
    if cell[:2].lower() == "0x" and looks_numeric(cell):  # As Argus writes ICMP's ports.
        return dict.fromkeys(_NUMBER, float(int(cell, 16)))
    cell = cell.replace("\u2212", "-")  # The typographer's minus.
    if cell.endswith("%"):
        cell = cell[:-1].rstrip() + "e-2"
    return {
        mark: float(cell.translate(_TO_PYTHON[mark]))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(cell)
    }


def parse_number(cell: str, decimal: str | None) -> float:
    """The value of a clean cell, or NaN for a gap. `decimal` settles cells such as ``1,234``.

    >>> parse_number("0,5", None), parse_number("1,234", "."), parse_number("1,234", ",")
    (0.5, 1234.0, 1.234)
    """
    if is_gap(cell):
        return math.nan
    readings = _readings(cell)
    if decimal in readings:
        return readings[decimal]
    if len(set(readings.values())) == 1:
        return readings.popitem()[1]
    if readings:
        raise ValueError(
            f"{cell!r} may be {readings['.']:g} or {readings[',']:g}; save the file without "
            "thousands separators, or give its decimal mark with the 'decimal' option"
        )
    dressed = "write it with no currency sign, unit or brackets"
    fix = dressed if looks_numeric(cell) else "correct or empty the cell"
    raise ValueError(f"{cell[:40]!r} is not a number; {fix}")


def decimal_mark(cells: Iterable[str], usual: str | None) -> str | None:
    """The decimal mark that these cells prove, else the `usual` one; None if in doubt."""
    proven: set[str] = set()
    doubtful_comma = False
    for cell in cells:
        readings = _readings(cell)
        if len(readings) == 1:
            proven.update(readings)
        doubtful_comma |= len(readings) == 2 and "," in cell
    if len(proven) == 1:
        return proven.pop()
    return None if doubtful_comma else usual
