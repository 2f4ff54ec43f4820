"""Which spellings of a column's categories are one value, as decided once for the column."""

import re
from ast import literal_eval
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from deap_cmgp.data.cells import GAPS, as_text, category, loose, name_key, number, plain

MAX_SPELLINGS = 5000  # For one column. Any further value is taken as it is written.
_CASE_AS_FLAG = re.compile(r"(?<![a-z])[a-z][A-Z]")  # As in ShAr, but not in PortScan.


@dataclass
class Spelling:
    """How one column of text is read.

    Attributes:
        texts: Its values, each as it was first spelled.
        matching: `"loose"` if case, spaces and underscores do not make a value another one, and
            `"exact"` if they do. With `"literal"`, not even the spaces around it are removed.
        gaps: The words that mean no value here, in lower case.

    >>> Spelling.of("proto", ["tcp"]).read("TCP"), Spelling.of("seen", ["ShAr"]).read("ShAR")
    ('tcp', 'ShAR')
    """

    texts: list[str]
    matching: str
    gaps: list[str]
    known: dict[str, str] = field(default_factory=dict, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not self.known:
            self.known = {text: text for text in self.texts}
            for text in self.texts:
                self._add_forms(text)

    def __deepcopy__(self, memo: dict) -> "Spelling":
        return replace(self, texts=list(self.texts), known=dict(self.known))  # Streams copy often.

    @classmethod
    def of(cls, name: str, cells: Iterable[Any]) -> "Spelling":
        """Decide on a column's first cells, of which the commonest come first.

        A word such as `None` or `-` is a category if it is among them, and otherwise a gap.
        """
        texts = [text for text in dict.fromkeys(map(plain, cells)) if text not in ("", "?")]
        gaps = sorted(GAPS.difference(map(str.lower, texts)))
        return cls(texts[:MAX_SPELLINGS], "exact" if are_flags(name, texts) else "loose", gaps)

    def read(self, cell: Any, *, learn: bool = False) -> str:
        """Return a cell's value, or "" for a gap. With `learn`, keep a new one's spelling."""
        text = category(cell, self.known, self.matching, self.gaps)
        is_new = learn and text and text not in self.known and len(self.texts) < MAX_SPELLINGS
        if is_new and self.matching == "loose" and not are_flags("", [text]):
            self.texts.append(text)
            self.known[text] = text
            self._add_forms(text)
        return text

    def only(self, wanted: Collection[str]) -> "Spelling":
        """Return a copy that tells the `wanted` values as this does, and names few others."""
        alone = Spelling([text for text in self.texts if text in wanted], self.matching, self.gaps)
        # Near twins stay apart.
        texts = [text for text in self.texts if alone.read(text) in wanted]
        return Spelling(texts, self.matching, self.gaps)

    def _add_forms(self, text: str) -> None:
        # A file's reader drops the spaces after a separator.
        forms = [text.lstrip() if self.matching == "literal" else plain(text)]
        if text.startswith(("[", "(")):  # As pandas writes a list.
            with suppress(ValueError, SyntaxError, TypeError, RecursionError):
                forms.append(as_text(literal_eval(text[:1000])))
        if self.matching == "loose":
            forms += [re.sub(r"(?<=.)_(?=.)", " ", text), text.replace(" ", "_")]
            with suppress(ValueError):  # pandas reads 0.50 as 0.5, and an array has 1 for true.
                value = number(text)
                singles = [np.float32(value), float(np.float32(value))] if abs(value) < 1e6 else []
                forms += [] if text.isdecimal() else map(plain, [value, *singles])
        for form in filter(None, forms):
            self.known.setdefault(loose(form) if self.matching == "loose" else form, text)


def are_flags(name: str, texts: Sequence[str]) -> bool:
    """Say whether a column's different values are letters that each mean something, not words.

    In those, case or an underscore can say which side of a connection sent a packet.

    >>> are_flags("state", ["CON", "RA_"]), are_flags("kind", ["DoS", "Probe", "normal"])
    (True, False)
    """
    short = Counter(text.lower() for text in texts if len(text) <= 2)
    longer = [text for text in texts if len(text) > 2]
    return (
        name_key(name.rpartition(".")[2]) == "history"
        or any(n > 1 for text, n in short.items() if text not in GAPS | {"no", "ok"})
        or any(re.fullmatch("[A-Z]+_|_[A-Z]+", text) for text in texts)
        or sum(bool(_CASE_AS_FLAG.search(text)) for text in longer) > len(longer) / 2
    )


def near_twins(texts: Iterable[str]) -> tuple[str, str] | None:
    """Return two of these different values that may be one, typed in two ways."""
    first: dict[str, str] = {}
    for text in texts:
        if (other := first.setdefault(loose(text).replace("_", ""), text)) != text:
            return other, text
    return None
