"""De Jong's Incremental Pareto-Coevolution Archive, for any learners and tests."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from deap_cmgp.compiled import kernel

Index = int | np.integer


def ipca(
    outcomes: np.ndarray, archived_learners: np.ndarray, archived_tests: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Offer each new learner to the archive, in order, and return the archive's new content.

    A learner enters unless an archived one does at least as well on every test. For each archived
    learner that the archived tests would not tell it from, one test that does so enters with it.
    The learners that it dominates leave.

    Args:
        outcomes: How well each learner does on each test: (learners, tests), higher is better.
        archived_learners: Which learners are in the archive, as booleans.
        archived_tests: Which tests are in the archive, as booleans.

    Returns:
        The two boolean arrays after the update.
    """
    learners, tests = np.zeros(len(archived_learners), bool), np.array(archived_tests, bool)
    # Archived learners are offered again, first: new tests may have come, and old ones gone.
    order = np.argsort(~np.asarray(archived_learners, bool), kind="stable")
    _offer(np.ascontiguousarray(outcomes), order, learners, tests)
    return learners, tests


@kernel
def _beats(outcomes: np.ndarray, a: Index, b: Index, tests: np.ndarray) -> int:
    """Return the first of `tests` on which learner `a` does better than `b`, or -1."""
    for test in tests:
        if outcomes[a, test] > outcomes[b, test]:
            return test
    return -1


@kernel
def _offer(
    outcomes: np.ndarray, order: np.ndarray, learners: np.ndarray, tests: np.ndarray
) -> None:
    every_test, kept_tests = np.arange(len(tests)), np.flatnonzero(tests)
    for new in order:
        rivals = np.flatnonzero(learners)
        learners[new] = True
        for rival in rivals:
            if _beats(outcomes, new, rival, every_test) < 0:
                learners[new] = False
                break
        if not learners[new]:
            continue
        for rival in rivals:
            if _beats(outcomes, new, rival, kept_tests) < 0:
                tests[_beats(outcomes, new, rival, every_test)] = True
                kept_tests = np.flatnonzero(tests)
            if _beats(outcomes, rival, new, every_test) < 0:
                learners[rival] = False


@dataclass
class ParetoArchive:
    """An unbounded IPCA archive for any game: the learners kept, and tests that tell them apart.

    >>> archive = ParetoArchive()
    >>> archive.update([3, 5, 4], [1, 4, 9], play=lambda learner, test: learner >= test)
    >>> archive
    ParetoArchive(learners=[5], tests=[4])
    """

    learners: list[Any] = field(default_factory=list)
    tests: list[Any] = field(default_factory=list)

    def update(
        self, learners: Iterable[Any], tests: Iterable[Any], play: Callable[[Any, Any], float]
    ) -> None:
        """Keep those of the old and the new that IPCA chooses.

        Args:
            learners: New ones, which are offered in order.
            tests: New ones, which enter only to tell two learners apart.
            play: `play(learner, test)` returns an outcome. More is better.
        """
        all_learners, all_tests = [*self.learners, *learners], [*self.tests, *tests]
        outcomes = np.array([[play(a, test) for test in all_tests] for a in all_learners], float)
        kept_learners, kept_tests = ipca(
            outcomes.reshape(len(all_learners), len(all_tests)),
            np.arange(len(all_learners)) < len(self.learners),
            np.arange(len(all_tests)) < len(self.tests),
        )
        self.learners = list(compress(all_learners, kept_learners))
        self.tests = list(compress(all_tests, kept_tests))
