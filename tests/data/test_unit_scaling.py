import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import MinMaxScaler

from deap_cmgp.data import Columns, UnitScaler


def fitted(table):
    scaler = UnitScaler(Columns.of(table))
    scaler.update(scaler.columns.read(table))
    return lambda other: scaler.transform(scaler.columns.read(other))


def test_numbers_are_scaled_by_the_training_range_alone():
    train, test = np.random.default_rng(0).normal(size=(2, 50, 3)) * [1, 10, 1e3]
    expected = MinMaxScaler(clip=True).fit(train).transform(3 * test)
    assert fitted(train)(3 * test) == pytest.approx(expected, abs=1e-6)


def test_a_very_large_range_is_scaled_logarithmically():
    scale = fitted([[0], [999_999]])
    assert scale([[9], [999]]).ravel() == pytest.approx([1 / 6, 3 / 6])


def test_categories_are_numbered_commonest_first_and_unknown_ones_last():
    scale = fitted(pd.DataFrame({"protocol": ["udp", "tcp", "tcp"]}))
    scaled = scale(pd.DataFrame({"protocol": ["tcp", "udp", "icmp", None]}))
    assert scaled.ravel().tolist() == [0, 0.5, 1, 1]


def test_a_gap_reads_as_the_mean():
    assert fitted([[0], [1], [5]])([[np.nan]]).item() == pytest.approx(2 / 5)
