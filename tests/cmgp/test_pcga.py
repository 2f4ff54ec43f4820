import random
from collections import Counter
from types import SimpleNamespace

import pytest
from deap import base

from deap_cmgp import cmgp


class MinMax(base.Fitness):
    weights = (-1.0, 1.0)


def individuals(*scores):
    return [SimpleNamespace(fitness=MinMax(values)) for values in scores]


def test_ranks_by_hand():
    # The first two trade off. The third repeats the second. Then 1 and 4 dominators.
    group = individuals((1, 5), (2, 9), (2, 9), (1, 4), (3, 3))
    assert cmgp.pareto_ranks(group).tolist() == [1, 1, 2, 2, 5]
    assert cmgp.pareto_ranks(group, penalise_ties=False).tolist() == [1, 1, 1, 2, 5]
    assert {id(i) for i in cmgp.selPCGA(group, 2)} == {id(group[0]), id(group[1])}


def test_ranks_agree_with_deaps_dominance():
    rng = random.Random(0)
    group = individuals(*((rng.randrange(6), rng.randrange(6)) for _ in range(70)))
    expected = [1 + sum(b.fitness.dominates(a.fitness) for b in group) for a in group]
    assert cmgp.pareto_ranks(group, penalise_ties=False).tolist() == expected


def test_parents_are_drawn_inversely_to_rank():
    drawn = cmgp.selByRank(individuals((1, 1), (2, 0)), 3000, rng=random.Random(0))
    assert Counter(i.fitness.values for i in drawn)[1, 1] == pytest.approx(2000, abs=80)


def test_rank_histogram_by_hand():
    older = individuals((1, 5), (2, 9))
    assert cmgp.rank_histogram(older, older).tolist() == [0.5]
    # (1, 6) joins the front and pushes (1, 5) to rank 2.
    assert cmgp.rank_histogram(older, individuals((1, 6), (2, 9))).tolist() == [2 / 3, 0]


def test_a_class_stops_only_after_a_quiet_spell():
    same = individuals((1, 5), (2, 9))

    def stops(*earlier):
        return cmgp.stopSettled(cmgp.Niche(progress=list(earlier)), same, same, None, patience=3)

    assert stops(0.9, 0.5, 0.5)
    assert not stops(0.5)
    assert not stops(0.5, 0.7)
