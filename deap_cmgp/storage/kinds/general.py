"""The kinds that belong to Python, NumPy and DEAP: random generators and the logbook."""

import random
from typing import Annotated, Any

import numpy as np
from deap import tools

from deap_cmgp.storage.fields import Count, Flag, Is, Number, array
from deap_cmgp.storage.schema import Kind, NotData, Written, attribute, require


class PythonGeneratorKind(Kind, name="python generator", of=random.Random):
    words: Annotated[
        np.ndarray, array(np.uint32, 625), Written(lambda r: np.uint32(r.getstate()[1]))
    ]
    next_gaussian: Annotated[Number | None, Written(lambda rng: rng.getstate()[2])]

    def build(self, words: np.ndarray, next_gaussian: float | None) -> random.Random:
        rng = random.Random()
        rng.setstate((3, tuple(words.tolist()), next_gaussian))
        return rng


def _pcg64_state(rng: np.random.Generator) -> Any:
    if type(rng.bit_generator) is not np.random.PCG64:
        raise NotData(rng.bit_generator)
    return rng.bit_generator.state


class NumpyGeneratorKind(Kind, name="numpy generator", of=np.random.Generator):
    state: Annotated[dict, Written(_pcg64_state)]

    def build(self, state: Any) -> np.random.Generator:
        rng = np.random.default_rng()
        rng.bit_generator.state = state
        return rng


class LegacyGeneratorKind(Kind, name="numpy legacy generator", of=np.random.RandomState):
    state: Annotated[Is[tuple], Written(lambda rng: rng.get_state())]

    def build(self, state: Any) -> np.random.RandomState:
        rng = np.random.RandomState()
        rng.set_state(state)
        # NumPy would read outside its array.
        require(0 <= state[2] <= len(state[1]), "a generator's position is out of range")
        return rng


class LogbookKind(Kind, name="logbook", of=tools.Logbook):
    records: Annotated[list[Is[dict]], Written(list)]
    chapters: Annotated[dict, Written(lambda logbook: dict(logbook.chapters))]
    header: Any
    prints_header: Flag = attribute("log_header")
    printed: Count = attribute("buffindex")
    widths: list[Count] | None = attribute("columns_len")

    def build(self, records: list[Any], chapters: dict[str, Any], **others: Any) -> tools.Logbook:
        logbook = tools.Logbook()
        logbook.extend(records)
        logbook.chapters.update(chapters)
        vars(logbook).update(others)
        return logbook
