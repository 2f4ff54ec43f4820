"""The kinds that belong to Python, NumPy and DEAP: random generators and the logbook."""

import random
from typing import Any

import numpy as np
from deap import tools

from deap_cmgp.storage.fields import (
    ANY,
    COUNT,
    FLAG,
    NUMBER,
    Kind,
    NotData,
    array,
    each,
    of,
    optional,
)


def _python_generator(words: np.ndarray, gauss: float | None) -> random.Random:
    rng = random.Random()
    rng.setstate((3, tuple(words.tolist()), gauss))
    return rng


def _pcg64_state(rng: np.random.Generator) -> Any:
    if type(rng.bit_generator) is not np.random.PCG64:
        raise NotData(rng.bit_generator)
    return rng.bit_generator.state


def _numpy_generator(state: Any) -> np.random.Generator:
    rng = np.random.default_rng()
    rng.bit_generator.state = state
    return rng


def _legacy_generator(state: Any) -> np.random.RandomState:
    rng = np.random.RandomState()
    rng.set_state(state)
    if not 0 <= state[2] <= len(state[1]):  # NumPy would read outside its array.
        raise ValueError("a generator's position is out of range")
    return rng


def _logbook(records: list[Any], chapters: dict[str, Any], **attributes: Any) -> tools.Logbook:
    logbook = tools.Logbook()
    logbook.extend(records)
    logbook.chapters.update(chapters)
    vars(logbook).update(attributes)
    return logbook


KINDS = {
    "python generator": Kind(
        random.Random,
        {
            "words": ("words", array(np.uint32, 625), lambda r: np.uint32(r.getstate()[1])),
            "next_gaussian": ("gauss", optional(NUMBER), lambda r: r.getstate()[2]),
        },
        build=_python_generator,
    ),
    "numpy generator": Kind(
        np.random.Generator, {"state": ("state", of(dict), _pcg64_state)}, build=_numpy_generator
    ),
    "numpy legacy generator": Kind(
        np.random.RandomState,
        {"state": ("state", of(tuple), lambda r: r.get_state())},
        build=_legacy_generator,
    ),
    "logbook": Kind(
        tools.Logbook,
        {
            "records": ("records", each(of(dict)), list),
            "chapters": ("chapters", of(dict), lambda logbook: dict(logbook.chapters)),
            "header": ("header", ANY),
            "prints_header": ("log_header", FLAG),
            "printed": ("buffindex", COUNT),
            "widths": ("columns_len", optional(each(COUNT))),
        },
        build=_logbook,
    ),
}
