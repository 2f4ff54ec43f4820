import numpy as np
import pandas as pd
import pytest

from deap_cmgp.data import Columns, Encoder, UnitScaler
from deap_cmgp.rare_values import MAX_KEPT, Tally


def rows_of(counts, others=None):
    """Return a table with `counts[value]` rows of each value, which all differ by default."""
    values = np.repeat(np.arange(len(counts)), counts)
    return np.c_[values, np.arange(len(values)) % (others or len(values))].astype(float)


def rare(tally, n):
    return [value for value in range(n) if tally.is_rare(value)]


def test_a_value_is_rare_under_five_rows_and_over_fifty_values():
    assert not rare(Tally().count(rows_of([1] * 50), 0), 50)
    assert rare(Tally().count(rows_of([4, 1] + [5] * 49), 0), 51) == [0, 1]


def test_a_gap_is_no_value():
    rows = np.r_[rows_of([1] * 50), [[np.nan, 0], [np.nan, 1]]]
    assert not Tally().count(rows, 0).has_many


def test_rows_count_across_calls_and_their_copies_do_not():
    rows, tally = rows_of([4] + [5] * 60), Tally()
    widened = np.c_[rows, np.full(len(rows), np.nan)]
    for part in [*np.array_split(rows, 100), rows, widened, np.repeat(rows[:4], 9, axis=0)]:
        tally.count(part, 0)
    assert rare(tally, 61) == [0]


@pytest.mark.parametrize("others", [1, 2])
@pytest.mark.parametrize("copies", [1, 10])
def test_rows_that_are_equal_by_chance_each_count(others, copies):
    rows = np.tile(rows_of([1, 4] + [20] * 60, others), (copies, 1))
    assert rare(Tally().count(rows, 0), 62) == [0, 1]


def test_a_tally_is_bounded_and_forgets_no_common_value():
    tally = Tally().count(rows_of([5] * (MAX_KEPT + 9) + [1] * 2 * MAX_KEPT), 0)
    assert tally.common == set(range(MAX_KEPT))
    assert len(tally.others) == MAX_KEPT


@pytest.mark.parametrize("make", [Encoder, UnitScaler, lambda c: UnitScaler(c, indicators=[])])
def test_a_rare_value_reads_as_an_unknown_one_until_it_is_common(make):
    users = ["early", *["usual"] * 5, *(f"user {i}" for i in range(60)), *["early"] * 4]
    table = pd.DataFrame({"user": users, "n": range(70)})
    encoder = make(columns := Columns.of(table))
    rows = columns.read(table)
    asked = columns.read(pd.DataFrame({"user": ["unknown", "early", "user 7", "usual"], "n": 0}))

    def are_known(part):
        assert encoder.update(part)
        unknown, *others = encoder.transform(asked)
        return [bool((inputs != unknown).any()) for inputs in others]

    assert are_known(rows[:6]) == [True, False, True]
    assert are_known(rows[6:66]) == [False, False, True]
    assert are_known(rows[66:]) == [True, False, True]


def test_a_common_value_takes_the_indicator_that_a_rare_one_left():
    table = pd.DataFrame(
        {"user": [*map("user {}".format, range(60)), *["usual"] * 5], "n": range(65)}
    )
    scaler = UnitScaler(columns := Columns.of(table), indicators=[])
    for part in np.split(columns.read(table), [3, 60]):
        scaler.update(part)
    assert scaler.transform(columns.read(table[-1:]))[0, 2:].tolist() == [1, 0, 0]


def test_a_further_rare_value_is_no_news():
    table = pd.DataFrame({"user": [f"user {i}" for i in range(99)]})
    encoder = Encoder(columns := Columns.of(table))
    encoder.update((rows := columns.read(table))[:90])
    assert not encoder._holds_news(rows[90:])
