"""The kinds that lead from a user's table and labels to a learner's numbers."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field

from deap_cmgp.data import Columns, Encoder, UnitScaler
from deap_cmgp.data.encoding import encoder
from deap_cmgp.data.encoding.columns import UNNAMED, fingerprint
from deap_cmgp.data.encoding.unit_scaling import Scale
from deap_cmgp.data.spelling import Spelling
from deap_cmgp.estimators.classes import Classes
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.rare_values import Tally
from deap_cmgp.storage.fields import Amount, Count, Flag, Is, Number, Real
from deap_cmgp.storage.schema import Fields, Kind, Written, attribute, require

MEANINGS = {
    "number": encoder.Kind.NUMBER,
    "category": encoder.Kind.CATEGORY,
    "other": encoder.Kind.OTHER,
    "gap": encoder.Kind.GAP,
    "filled": encoder.Kind.FILLED,
}
_MEANING_NAMES = {meaning.value: name for name, meaning in MEANINGS.items()}

Categories = Annotated[list[str], AfterValidator(lambda texts: {fingerprint(t): t for t in texts})]
Tallies = dict[Count, Is[Tally]]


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


class ColumnsKind(Kind, name="columns", of=Columns):
    names: list[str]
    hold_text: list[Flag | None] = attribute("is_text")
    found_by_name: Flag = attribute("named")
    spellings: dict[Count, Is[Spelling]]
    decimal_mark: Literal[".", ","] | None = attribute("decimal")
    infinity_is_gap: Flag
    unused_names: list[str] = attribute("unused")
    # Only a migrated predictor has any. The tallies, below, take their place.
    unchecked: Annotated[Tallies, Written(lambda columns: {})] = attribute("tallies")

    class ToGoOn(Fields):
        categories: Annotated[Categories, Written(lambda c: [*c.texts.values()])] = attribute(
            "texts"
        )
        tallies: Tallies

    def build(self, **attributes: Any) -> Columns:
        require(len(self.names) == len(self.hold_text), "every column needs a type")
        require(all(self.hold_text[i] for i in self.spellings), "numbers have spellings")
        return Columns(**attributes)


class SpellingKind(Kind, name="spelling", of=Spelling):
    values: list[str] = attribute("texts")
    matching: Literal["loose", "exact", "literal"]
    gaps: list[str]

    def build(self, **attributes: Any) -> Spelling:
        return Spelling(**attributes)


class TallyKind(Kind, name="tally", of=Tally):
    common: Annotated[set[Number], Written(lambda tally: sorted(tally.common))]
    others: Annotated[
        list[list[Number]],
        Written(lambda tally: [[key, *rows] for key, rows in tally.others.items()]),
        AfterValidator(lambda stored: {key: tuple(rows) for key, *rows in stored}),
    ]


class InputKind(Kind, name="input", of=encoder.Input):
    name: str
    column: Count
    meaning: Annotated[str, Written(lambda each: _MEANING_NAMES[each.kind])] = attribute("kind")
    centre: Number
    unit: Amount
    spread: Annotated[Number, Field(gt=0)]
    varies: Flag

    def build(self, kind: str, **others: Any) -> encoder.Input:
        return encoder.Input(kind=MEANINGS[kind].value, **others)


class StandardEncodingKind(Kind, name="standard encoding", of=Encoder):
    columns: Is[Columns]
    inputs: list[Is[encoder.Input]]

    def build(self, **attributes: Any) -> Encoder:
        encoding = _encoder(**attributes)
        encoding.check()
        return encoding


class RangeKind(Kind, name="range", of=Scale):
    low: Number
    high: Number
    gap: Real
    categories: tuple[Number, ...]

    def check(self, scale: Scale) -> None:
        require(scale.low <= scale.high, "a range ends before it starts")


def _coded_categories(scaler: UnitScaler) -> list[str]:
    return [scaler.columns.texts[key] for _, key in scaler.categories]


class UnitEncodingKind(Kind, name="unit encoding", of=UnitScaler):
    columns: Is[Columns]
    ranges: list[Is[Scale]] = attribute("scales")
    categories: Annotated[Categories, Written(_coded_categories)]
    indicators: list[tuple[Count, Real]] | None

    def build(self, columns: Columns, scales: list[Scale], categories: Any, indicators: Any) -> Any:
        columns.texts.update(categories)
        require(len(scales) in (0, len(columns.names)), "every column needs a range")
        is_named = all(key in columns.texts for scale in scales for key in scale.named)
        require(is_named, "a category has no name")
        for column, key in indicators or ():
            is_known = key == UNNAMED or key in columns.texts
            require(column < len(scales) and is_known, "an unknown category is listed")
        return UnitScaler(columns, scales, indicators)


class PreprocessingKind(Kind, name="preprocessing", of=Preprocessor):
    encoding: Is[Encoder] | Is[UnitScaler] = attribute("encoder")
    labels: Annotated[list[str] | list[Real], Written(lambda known: known.classes.labels)]

    def build(self, encoder: Any, labels: list[Any]) -> Preprocessor:
        require(len(set(labels)) == len(labels), "labels must differ")
        return Preprocessor(encoder, Classes(labels))
