"""What a cell or a column's name means, whichever way it comes in.

`to_python` copies this file into its source, so it imports only from the standard library.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any

GAPS = {"", "?", "-", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "#div/0!"}
INFINITIES = {"inf", "infinity", "∞"}
BOOLEANS = {"true": 1.0, "false": 0.0}
CURRENCY = re.compile(r"[$€£¥]")
DURATION = re.compile(r"(?:(\d+) days?,? )?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
IN_DOUBT = "?"  # The decimal mark of a file that may have either.

_SPACES = " \u00a0\u202f'\u2019"  # These only ever group thousands.
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}{_SPACES}]\d{{3}})+)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_TO_PYTHON = {mark: str.maketrans(mark, ".", group + _SPACES) for mark, group in (".,", ",.")}
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d*)?")
_WHOLE_NUMBER = re.compile(r"^(-?\d+)[.,]00?$")
_HEXADECIMAL = re.compile(r"0[xX][\da-fA-F]{1,13}")
_MONEY = re.compile(r"([(+-]?)\s*(?:[$€£¥]\s*([^$€£¥]+?)|([^$€£¥]+?)\s?[$€£¥])(\)?)")
_SCALED = re.compile(r"\d+[.,]\d [MGT]")  # As nfdump writes large counts.
_EXPONENTS = {"%": "e-2", "M": "e6", "G": "e9", "T": "e12"}
_PROTECTION = re.compile(r"^'['\s]*(?=[=+@-])")  # What keeps a spreadsheet from running a cell.


def as_text(cell: Any) -> str:
    """Return any cell as a text file holds it. A missing value is empty."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0:  # Spelled as in Zeek's logs.
        return ",".join(map(as_text, cell)) or "(empty)"
    return "" if (text := str(cell)) in ("None", "nan", "NaN", "<NA>", "NaT") else text


def clean(cell: Any) -> str:
    """Return a cell's text without surrounding spaces or protection, its accents in one form."""
    return unicodedata.normalize("NFC", _PROTECTION.sub("", as_text(cell).strip()))


def is_gap(text: str) -> bool:
    """Say whether clean text is a word for no value, or for no finite one."""
    return text.lower() in GAPS or text.lower().lstrip("+-") in INFINITIES


def readings(text: str) -> dict[str, float]:
    """Return the value of clean text under each decimal mark that makes it a number."""
    if _HEXADECIMAL.fullmatch(text):
        return dict.fromkeys(_NUMBER, float(int(text, 16)))
    text = text.replace("\u2212", "-")  # The typographer's minus.
    if len(text) < 40 and (money := _MONEY.fullmatch(text)):
        sign, before, after, bracket = money.groups("")  # Accountants put a loss in brackets.
        text = ("-" if (sign, bracket) == ("(", ")") else sign + bracket) + before + after
    elif text.endswith("%") or _SCALED.fullmatch(text):
        text = text[:-1].rstrip() + _EXPONENTS[text[-1]]
    marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text)]
    return {mark: float(text.translate(_TO_PYTHON[mark])) for mark in marks}


def proven_mark(cells: Iterable[Any]) -> str | None:
    """Return the decimal mark that some numbers prove, as `0,5` does, if none proves the other."""
    texts = (
        clean(cell) for cell in cells if isinstance(cell, str) and ("," in cell or "." in cell)
    )
    proven = {mark for marks in map(readings, texts) if len(marks) == 1 for mark in marks}
    return proven.pop() if len(proven) == 1 else None


def number(cell: Any, decimal: str | None = None) -> float:
    """Return a cell's value in a column of numbers, or NaN for a gap.

    `decimal` settles a cell that has two readings. Without it, `1.234` has a decimal point and
    `1,234` is an error. In dollars, pounds or yen, such a comma always groups thousands.

    >>> number("0,5"), number("1,234", "."), number("1,234", ","), number("($12,500)")
    (0.5, 1234.0, 1.234, -12500.0)
    """
    if isinstance(cell, str):
        if decimal in (".", None) and _PLAIN_NUMBER.fullmatch(cell):
            return float(cell)
    elif hasattr(cell, "total_seconds"):
        return cell.total_seconds()
    elif hasattr(cell, "__float__"):
        return float(cell)
    if (word := (text := clean(cell)).lower()) in BOOLEANS:
        return BOOLEANS[word]
    if is_gap(word):
        return math.nan if word in GAPS else -math.inf if word[0] == "-" else math.inf
    if clock := DURATION.fullmatch(text):
        days, hours, minutes, seconds = map(float, clock.groups("0"))
        return ((24 * days + hours) * 60 + minutes) * 60 + seconds
    values = readings(text)
    if re.search("[$£¥]", text) if "," in text else decimal is None:
        decimal = "."
    if decimal in values or len(set(values.values())) == 1:
        return values[decimal] if decimal in values else values.popitem()[1]
    if values:
        raise ValueError(
            f"{text!r} may be {values['.']:g} or {values[',']:g}; write it without "
            "thousands separators, or give the file's decimal mark with the 'decimal' option"
        )
    raise ValueError(f"{text[:40]!r} is not a number; correct or empty the cell")


def plain(cell: Any) -> str:
    """Return a cell's clean text, without the respellings that other programs make.

    >>> plain(" TRUE"), plain(6.0), plain("6.0"), plain("0x01a2"), plain("TCP")
    ('true', '6', '6', '418', 'TCP')
    """
    text = clean(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    if text.lower() in BOOLEANS:
        return text.lower()
    if _HEXADECIMAL.fullmatch(text):
        return str(int(text, 16))
    if re.fullmatch(r"\d(\.\d+[eE]\+?|[eE]\+)0?\d", text) and float(text).is_integer():
        return str(int(float(text)))
    return whole_number(text)


def whole_number(text: str) -> str:
    """Return text without the zeros that a number format adds.

    >>> whole_number("1.00"), whole_number("007"), whole_number("1.000")
    ('1', '007', '1.000')
    """
    return _WHOLE_NUMBER.sub(r"\1", text)


def loose(text: str) -> str:
    """Return what is left of plain text without case, spaces, a final stop and leading zeros."""
    key = "".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".") or text
    return key.lstrip("0") or "0" if key.isdecimal() else {"t": "true", "f": "false"}.get(key, key)


def category(cell: Any, known: Mapping[str, str], matching: str, gaps: Collection[str]) -> str:
    """Return a cell's value in a column of text, or "" for a gap.

    `known` leads from the column's values, and from their other forms, to their first spellings.
    `matching` says which forms are looked up. `gaps` are the column's words for no value.
    """
    if (text := as_text(cell)) in known:
        return known[text]
    if matching == "literal" and isinstance(cell, str):
        return cell
    if (text := plain(cell)).lower() in gaps:
        return ""
    return known.get(text) or known.get(loose(text) if matching == "loose" else text, text)


def flattened(row: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Return a row whose nested names are joined by dots."""
    cells: dict[str, Any] = {}
    for name, cell in row.items():
        if isinstance(cell, Mapping):
            cells |= flattened(cell, f"{prefix}{name}.")
        else:
            cells[f"{prefix}{name}"] = cell
    return cells


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Return what is left of a name when case, spaces and underscores are ignored."""
    return re.sub(r"[\s_\ufeff]", "", clean(name)).casefold()


@lru_cache(maxsize=16)
def find_names(wanted: tuple[str, ...], names: tuple[str, ...]) -> dict[str, str]:
    """Return which of `names` stands for each `wanted` one, leaving out those that none does.

    Where only case or spaces tell two columns apart, they have to be spelled exactly.

    >>> find_names(("src_bytes", "a", "A"), (" Src Bytes", "A"))
    {'src_bytes': ' Src Bytes', 'A': 'A'}
    """
    by_key, exact = {name_key(name): name for name in names}, set(names)
    ours, theirs = Counter(map(name_key, wanted)), Counter(map(name_key, names))
    return {
        name: name if name in exact else by_key[name_key(name)]
        for name in wanted
        if name in exact or ours[name_key(name)] == theirs[name_key(name)] == 1
    }
