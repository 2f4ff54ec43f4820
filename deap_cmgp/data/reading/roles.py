"""What each of a file's columns is: a quantity, a category, or something not to learn from.

A declared time or category settles it. Anything else is judged by name and values together.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from deap_cmgp.data.cells import DURATION, plain, readings

ENOUGH_VALUES = 20  # Fewer values than this may all differ, or count upward, by chance.
MANY_CATEGORIES = 200

TIME, ADDRESS = "it looks like a timestamp", "it looks like a network address"
INDEX, IDENTIFIER = "it looks like a row index", "it looks like an identifier"
CLIENT_PORT = "it looks like a client's port, which only counts the connections"

# Names are matched as lower-case words joined by underscores. The last word says what a thing is.
_QUANTITY = re.compile(
    r"""(^|_)(
        (total|sum|count|bytes|packets|size|length|amount|price|age|duration|elapsed|spent)(_|$)
        | (response|wait|run|up)_time(_|$)
        | (cpu|distinct|unique|per|at|since)_  # As in salary_at_hire_date.
        | (on|in|to|by)_(?!(at|on|date|id|zip|postal|port)(_|$))  # time_on_site, not ship_to_zip
        | to_date$
    )""",
    re.VERBOSE,
)
_DAY = r"(order|birth|start|end|due|ship|hire|invoice)?date"
_SURE_TIME = re.compile(r"(flow_?)?((start|end)_?)?time_?stamp|date_?time")
_TIME = re.compile(
    rf"""(.*_)?
        ( {_DAY} | .*stamp | datetime | (first|last|start|end|unix|event|s|l)?(time|seen|)
        | ts | te | epoch | at | on | created | updated | modified | switched )
        (_?(utc|unix|[mun]?s|(milli|micro)?sec(ond)?s?))?  # A unit may follow.
    | (date|time_?stamp|ts|time_(first|last|start|end))_.* | time_received""",
    re.VERBOSE,
)
_DATE = re.compile(rf"(.*_)?{_DAY}(_?time)?|date_.*")
_ADDRESS = re.compile(
    r"(src|source|dst|dest|destination|client|server)_?(ip(_?v[46])?|mac|addr)(_?addr|_?address|ess)?"
    r"|ip_?addr(ess)?|ip_?v[46]_?(src|dst)_?addr"
)
_INDEX = re.compile(r"|#|unnamed_\d+|id|idx|index|(row|record|flow)_?(id|no|number)|row")
_SURE_IDENTIFIER = re.compile(r"f?uid|[gu]uid|community_?id")
_CODE = re.compile(
    r".*_id|(sk_)?id_[a-z]+|(customer|client|user|account|order|patient|session|transaction)id"
)
_SERIAL = re.compile(r".*(_no|_num|_nr|number|_ref|_key|_code)")
_CLIENT = r"s|src|source|client|orig"
_PORT = re.compile(
    rf"(.*_)?(({_CLIENT}|d|ds|dst|dest|destination|server|resp|)_?(transport_)?port(_?(no|num|number))?"
    r"|(orig|resp)_p|(s|d|src|dst)_?pt|port_(src|dst|source|dest))"
)
_CLIENT_PORT = re.compile(rf"(^|_)({_CLIENT})_?(transport_)?(port|pt?$)|port_(src|source)$")
_POSTAL = re.compile(r"(.*_)?((zip|post|postal)_?code(_prefix)?|zip5?|plz)")

_EPOCH = re.compile(
    r"[12]\d{9}(\d{3}){0,3}([.,]\d*)?|(19|20)\d\d[01]\d[0-3]\d(\d{6})?|1\.\d+e\+1[258]"
)
_DAY_NUMBER = re.compile(r"[1-6]\d{4}([.,]\d*)?|(19|20)\d\d[01]\d")  # A spreadsheet's, or a month.
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIMESTAMP = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d|\d{4})|\d\d?:\d\d(:\d\d)?([.,]\d+)?"
    rf"|([a-z]{{3,9}},? )?(\d\d?[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} +\d\d?,? \d[\d:]+))([ T].*)?",
    re.IGNORECASE,
)
_IP_OR_MAC = re.compile(r"\d{1,3}(\.\d{1,3}){3}(:\d+)?|([\da-f]{0,4}:){2,7}[\da-f]{1,4}", re.I)
_MEASUREMENT = re.compile(r"[+-]?\d[\d.,]*+\s?([^\d\s-][^\d\s]{0,5})")
_DRESSED_NUMBER = re.compile(
    r"[(+\u2212$€£¥ -]*[.,]?\d[\d.,\s'\u2019]*+(?:[eE][+-]?\d+)?[)%$€£¥\s-]*|0[xX][\da-fA-F]{1,13}"
)
_SERVICES = {"22", "25", "53", "80", "123", "443", "445"}


class Role(NamedTuple):
    """Whether a column is read as `"numeric"` or `"text"`, and why it is left out, if it is."""

    kind: str
    reason: str | None = None


def looks_numeric(text: str) -> bool:
    """Say whether clean text is meant as a number, even one that is refused, such as `(5)`."""
    return _DRESSED_NUMBER.fullmatch(text) is not None


def kind_of(values: Sequence[str]) -> str:
    """Say whether a column with these values (no gaps) is "numeric" or "text".

    A few words do not make text of a column of numbers, however often they occur.

    >>> kind_of(["1", "2", "oops"]), kind_of(["tcp", "udp", "6"])
    ('numeric', 'text')
    """
    if _mostly(_IP_OR_MAC, values) or _mostly(_TIMESTAMP, values):
        return "text"
    counts = Counter(values)
    numbers = set(filter(looks_numeric, counts))
    if numbers:  # Alone, 1.5 T or 2.0 M may as well be names.
        numbers.update(filter(readings, counts.keys() - numbers))
    most_cells = 2 * sum(counts[number] for number in numbers) >= len(values)
    return "numeric" if most_cells or len(numbers) >= 0.9 * len(counts) else "text"


def role_of(name: str | None, declared: str | None, values: Sequence[str]) -> Role:
    """Judge a column.

    Args:
        name: Its name as written, or None if the file has no header.
        declared: What the file says of it, as in `Contents.declared`.
        values: Its first clean cells that are not gaps.

    >>> role_of("Dport", None, ["445", "http"]), role_of("time_on_site", None, ["45293"])
    (Role(kind='text', reason=None), Role(kind='numeric', reason=None))
    """
    if declared == "category":
        return Role("text")
    kind = declared if declared in ("numeric", "text") else kind_of(values)
    words = "no_header" if name is None else _words(name)
    is_quantity, whole = _QUANTITY.search(words), _whole_numbers(values)
    if is_quantity and declared != "time" and _mostly(DURATION, values):
        return Role("numeric")
    if declared == "time" or _SURE_TIME.fullmatch(words) or _mostly(_TIMESTAMP, values):
        return Role(kind, TIME)
    if declared == "address" or _ADDRESS.fullmatch(words) or _mostly(_IP_OR_MAC, values):
        return Role("text" if declared == "address" else kind, ADDRESS)
    if _SURE_IDENTIFIER.fullmatch(words):
        return Role(kind, IDENTIFIER)
    if not is_quantity and (port := _port(words, declared, values, whole)):
        return port
    is_code = kind == "text" or len(whole) == len(values)
    if not is_quantity and is_code and _POSTAL.fullmatch(words):
        return Role("text")
    if kind == "text":
        return Role(kind, _too_varied(values))
    if is_quantity or not values:
        return Role(kind)
    is_day = _DATE.fullmatch(words) and _mostly(_DAY_NUMBER, values)
    if is_day or (_TIME.fullmatch(words) and _mostly(_EPOCH, values, 0.9)):
        return Role(kind, TIME)
    return _whole_number_role(words, whole) if len(whole) == len(values) else Role(kind)


def _whole_number_role(words: str, numbers: Sequence[int]) -> Role:
    steps = {after - before for before, after in pairwise(numbers)}
    has_enough = len(numbers) >= ENOUGH_VALUES
    if _INDEX.fullmatch(words) or (has_enough and steps == {1}):
        return Role("numeric", INDEX)
    if _CODE.fullmatch(words):
        reason = _too_varied(list(map(str, numbers)))
        return Role("numeric" if reason else "text", reason)
    # A `number` may also be a count. A serial one never repeats, and rises or has a fixed length.
    is_serial = has_enough and _SERIAL.fullmatch(words) and len(set(numbers)) == len(numbers)
    if is_serial and (min(steps) > 0 or len(str(min(numbers))) == len(str(max(numbers))) > 4):
        return Role("numeric", IDENTIFIER)
    return Role("numeric")


def _port(words: str, declared: str | None, values: Sequence[str], whole: list[int]) -> Role | None:
    """Return the role of a column of ports, some of which may be written as names."""
    are_drawn = sum(number >= 32768 for number in whole) > len(values) / 2
    is_short = {"sp": are_drawn, "dp": sum(v in _SERVICES for v in values) > len(values) / 4}
    if not (declared == "port" or _PORT.fullmatch(words) or is_short.get(words)):
        return None
    if max(whole, default=0) > 65535 or any("." in plain(v) and readings(v) for v in set(values)):
        return None
    is_client = (words == "sp" or _CLIENT_PORT.search(words)) and max(whole, default=0) >= 1024
    return Role("text", CLIENT_PORT if is_client else None)


def _too_varied(values: Sequence[str]) -> str | None:
    n = len(set(values))
    if n < max(ENOUGH_VALUES, 0.8 * len(values)) and n <= max(MANY_CATEGORIES, 0.1 * len(values)):
        return None
    units = [found[1] for found in map(_MEASUREMENT.fullmatch, values) if found]
    if len(units) > len(values) / 2 and len(set(units)) <= 5:
        return "its numbers are written with a unit; remove the unit to learn from them"
    return f"{IDENTIFIER} ({n:,} different values in {len(values):,})"


def _words(name: str) -> str:
    """Return a name as lower-case words, joined by underscores.

    >>> _words("CustomerID"), _words("id.orig_p"), _words("Src IP")
    ('customer_id', 'id_orig_p', 'src_ip')
    """
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", name[:100])
    return "_".join(re.findall(r"[^\W_]+", spaced.casefold())) or name


def _whole_numbers(values: Sequence[str]) -> list[int]:
    return [int(text) for text in map(plain, values) if text.isdecimal() and len(text) < 20]


def _mostly(pattern: re.Pattern[str], values: Sequence[str], share: float = 0.5) -> bool:
    some = values[:: 1 + len(values) // 100]
    return sum(pattern.fullmatch(value) is not None for value in some) > share * len(some)
