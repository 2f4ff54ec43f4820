"""The logbook of an `ea` function."""

from collections.abc import Iterable
from typing import Any

from deap import tools


def logged(
    records: Iterable[dict[str, float]],
    population: list[Any],
    stats: tools.Statistics | None,
    halloffame: tools.HallOfFame | None,
    verbose: bool,
) -> tools.Logbook:
    """Run a loop that changes `population` in place, and keep its records as DEAP's loops do."""
    logbook = tools.Logbook()
    for record in records:
        logbook.header = [*record, *(stats.fields if stats else [])]
        if halloffame is not None:
            halloffame.update(population)
        logbook.record(**record, **(stats.compile(population) if stats else {}))
        if verbose:
            print(logbook.stream)
    return logbook
