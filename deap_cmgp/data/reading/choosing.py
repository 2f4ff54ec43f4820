"""Which of a file's columns are its features: the user's options first, and then their roles."""

import shlex
from collections.abc import Iterable, Sequence

from deap_cmgp.data.reading.contents import Batch, Contents
from deap_cmgp.data.reading.naming import ColumnName, find_column
from deap_cmgp.data.reading.roles import ENOUGH_VALUES, kind_of, role_of
from deap_cmgp.data.typed import values_of


def options_by_position(
    asked: dict[str, list[ColumnName]], columns: Sequence[str], header: Sequence[str] | None
) -> dict[int, str]:
    """Return the option that names each column. Only 'keep' may share one with a later option."""
    options: dict[int, str] = {}
    written = header or columns
    for option, names in asked.items():
        for name in names:
            position = find_column(name, columns)
            twins = [i for i, other in enumerate(written) if other == written[position]]
            by_name = not str(name).lstrip("-").isdecimal() and twins[0] == position
            if option == "label" and by_name and len(twins) > 1:
                first, second = twins[0] + 1, twins[1] + 1
                raise ValueError(
                    f"columns {first} and {second} are both called {name!r}; choose by position, "
                    f"as in --label {first} --ignore {second}"
                )
            for twin in twins if by_name and written[position] else [position]:
                if (other := options.get(twin, option)) not in (option, "keep"):
                    raise ValueError(
                        f"column {columns[twin]!r} is given as both '{other}' and '{option}'; "
                        "choose one"
                    )
                options[twin] = option
    return options


def first_values(
    positions: Iterable[int], batches: Iterable[Batch], size: int
) -> dict[int, list[str]]:
    """Return some columns' values in the first batch. Later ones are searched if those are few."""
    values: dict[int, list[str]] = {position: [] for position in positions}
    wanting = list(values)
    for batch in batches:
        sound = batch.sound_cells
        for position in wanting:
            values[position] += values_of(sound[position].dropna())[:size]
        if not (wanting := [i for i in wanting if len(values[i]) < ENOUGH_VALUES]):
            break
    return values


def choose_features(
    contents: Contents,
    columns: Sequence[str],
    options: dict[int, str],
    values: dict[int, list[str]],
    is_all: bool,
) -> dict[str, str]:
    """Return the kind of each feature among the columns that have `values`, and note the others.

    `is_all` says that a column with no values has none in the whole file.
    """
    kinds = {}
    for position, found in values.items():
        name, declared = columns[position], contents.declared.get(position)
        written = contents.header[position] if contents.header else None
        kind, reason = role_of(written, declared, found)
        if option := options.get(position):
            kinds[name] = {"categorical": "text", "numeric": "numeric"}.get(option, kind)
        elif not found and not declared and is_all:
            contents.notes.append(f"Left out column {name!r}: it has only gaps.")
        elif reason:
            contents.notes.append(left_out(name, reason))
        else:
            kinds[name] = kind
            if kind == "text" and declared not in ("text", "category") and kind_of(found) != kind:
                contents.notes.append(
                    f"Read column {name!r} as categories, since its numbers look like codes. "
                    + remedy("numeric", name, "makes it a quantity")
                )
    if not kinds:
        raise ValueError(" ".join(["no column is left to learn from.", *contents.notes]))
    return kinds


def left_out(name: str, reason: str) -> str:
    """Return the note on a column that is not learned from."""
    return f"Left out column {name!r}: {reason}. {remedy('keep', name, 'brings it back')}"


def remedy(option: str, name: str, effect: str) -> str:
    """Return a sentence on what an option does to a column."""
    return f"--{option} {shlex.quote(name)} ({option}= in Python) {effect}."
