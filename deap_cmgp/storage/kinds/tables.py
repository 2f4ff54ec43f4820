"""The kinds that lead from a user's table and labels to a learner's numbers."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from deap_cmgp.data import Columns, Encoder, UnitScaler
from deap_cmgp.data.encoding import encoder
from deap_cmgp.data.encoding.columns import UNNAMED, fingerprint
from deap_cmgp.data.encoding.unit_scaling import Scale
from deap_cmgp.data.spelling import Spelling
from deap_cmgp.estimators.classes import Classes
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.rare_values import Tally
from deap_cmgp.storage.fields import (
    COUNT,
    FLAG,
    NUMBER,
    REAL,
    TEXT,
    Kind,
    each,
    number,
    of,
    optional,
    require,
    values,
)

MEANINGS = {
    "number": encoder.Kind.NUMBER,
    "category": encoder.Kind.CATEGORY,
    "other": encoder.Kind.OTHER,
    "gap": encoder.Kind.GAP,
    "filled": encoder.Kind.FILLED,
}
_MEANING_NAMES = {meaning.value: name for name, meaning in MEANINGS.items()}


def by_fingerprint(texts: list[str]) -> dict[float, str]:
    return {fingerprint(text): text for text in texts}


def _encoder(columns: Columns, inputs: list[encoder.Input]) -> Encoder:
    rows = [(i.column, i.kind, i.centre, i.unit, i.spread) for i in inputs]
    return Encoder(columns, inputs, np.array(rows, float).reshape(-1, 5).T.copy())


def for_reading(preprocessor: Preprocessor, tested: Iterable[float] | None = None) -> Preprocessor:
    """Return a copy that reads tables, and names only the categories that count.

    Those are the ones that rules have `tested`, or for any other learner the ones that it encodes.
    """
    own = preprocessor.encoder
    columns = own.columns.naming_only((k for _, k in own.categories) if tested is None else tested)
    return replace(preprocessor, encoder=_encoder(columns, own.inputs if tested is None else []))


def _coded_categories(scaler: UnitScaler) -> list[str]:
    return [scaler.columns.texts[key] for _, key in scaler.categories]


def _unit_scaler(
    columns: Columns, scales: list[Scale], texts: dict[float, str], indicators: Any
) -> UnitScaler:
    columns.texts.update(texts)
    require(len(scales) in (0, len(columns.names)), "every column needs a range")
    is_named = all(key in columns.texts for scale in scales for key in scale.named)
    require(is_named, "a category has no name")
    for column, key in indicators or ():
        is_known = key == UNNAMED or key in columns.texts
        require(0 <= column < len(scales) and is_known, "an unknown category is listed")
    return UnitScaler(columns, scales, indicators)


def _classes(labels: list[Any]) -> Classes:
    is_one_type = len({isinstance(label, str) for label in labels}) <= 1
    require(is_one_type and len(set(labels)) == len(labels), "labels must differ, and be alike")
    return Classes(labels)


KINDS = {
    "columns": Kind(
        Columns,
        {
            "names": ("names", each(TEXT, "columns")),
            "hold_text": ("is_text", each(of(bool, None), "columns")),
            "found_by_name": ("named", FLAG),
            "spellings": ("spellings", values(of(Spelling))),
            "decimal_mark": ("decimal", lambda mark, _: mark in (None, ".", ",")),
            "infinity_is_gap": ("infinity_is_gap", FLAG),
            "unused_names": ("unused", each(TEXT)),
            # Only a migrated predictor has any. The tallies, below, take their place.
            "unchecked": ("tallies", values(of(Tally)), lambda columns: {}),
        },
        {
            "categories": ("texts", each(TEXT), lambda c: list(c.texts.values()), by_fingerprint),
            "tallies": ("tallies", values(of(Tally))),
        },
        check=lambda columns: require(
            all(columns.is_text[i] and i >= 0 for i in columns.spellings), "numbers have spellings"
        ),
        build=Columns,
    ),
    "spelling": Kind(
        Spelling,
        {
            "values": ("texts", each(TEXT)),
            "matching": ("matching", lambda word, _: word in ("loose", "exact", "literal")),
            "gaps": ("gaps", each(TEXT)),
        },
        build=Spelling,
    ),
    "tally": Kind(
        Tally,
        {
            "common": ("common", each(NUMBER), lambda tally: sorted(tally.common), set),
            "others": (
                "others",
                each(each(NUMBER)),
                lambda tally: [[key, *rows] for key, rows in tally.others.items()],
                lambda stored: {key: tuple(rows) for key, *rows in stored},
            ),
        },
    ),
    "input": Kind(
        encoder.Input,
        {
            "name": ("name", TEXT),
            "column": ("column", COUNT),
            "meaning": (
                "kind",
                TEXT,
                lambda i: _MEANING_NAMES[i.kind],
                lambda m: MEANINGS[m].value,
            ),
            "centre": ("centre", NUMBER),
            "unit": ("unit", number(0)),
            "spread": ("spread", number(5e-324)),
            "varies": ("varies", FLAG),
        },
    ),
    "standard encoding": Kind(
        Encoder,
        {"columns": ("columns", of(Columns)), "inputs": ("inputs", each(of(encoder.Input)))},
        check=Encoder.check,
        build=_encoder,
    ),
    "range": Kind(
        Scale,
        {
            "low": ("low", NUMBER),
            "high": ("high", NUMBER),
            "gap": ("gap", REAL),
            "categories": ("categories", each(NUMBER), None, tuple),
        },
        check=lambda scale: require(scale.low <= scale.high, "a range ends before it starts"),
    ),
    "unit encoding": Kind(
        UnitScaler,
        {
            "columns": ("columns", of(Columns)),
            "ranges": ("scales", each(of(Scale))),
            "categories": ("texts", each(TEXT), _coded_categories, by_fingerprint),
            "indicators": ("indicators", optional(each(each(REAL)))),
        },
        build=_unit_scaler,
    ),
    "preprocessing": Kind(
        Preprocessor,
        {
            "encoding": ("encoder", of(Encoder, UnitScaler)),
            "labels": ("classes", each(of(str, int, float)), lambda p: p.classes.labels, _classes),
        },
    ),
}
