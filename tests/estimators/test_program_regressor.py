import pickle
import random
import time
import zipfile

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from deap_cmgp import ProgramRegressor, lgp, load, save
from deap_cmgp.storage import container

ROWS = np.random.default_rng(0).uniform(1, 5, (400, 3))
X, UNSEEN = ROWS[:200], ROWS[200:]
NAMES = ["mass (kg)", "E", "lambda"]


def quick(**settings):
    defaults = {"population_size": 100, "generations": 6, "random_state": 0}
    return ProgramRegressor(**defaults | settings)


def law(rows):
    return 2.5 * rows[:, 0] * rows[:, 1] + rows[:, 2]


def by_sympy(formula, rows, names=("x0", "x1", "x2")):
    symbols = [sympy.Symbol(name) for name in names]
    return sympy.lambdify(symbols, sympy.sympify(formula))(*np.transpose(rows))


def by_export(model, rows):
    names = {}
    exec(model.to_python(), names)
    return np.array([names["predict"](row) for row in np.asarray(rows).tolist()])


@pytest.fixture(scope="module")
def table():
    y = np.log(X[:, 0]) * X[:, 1] + np.random.default_rng(1).normal(0, 0.3, len(X))
    return pd.DataFrame(X * [1e5, 1, 1e-6], columns=NAMES), y * 1e4


@pytest.fixture(scope="module")
def model(table):
    return quick().fit(*table)


@parametrize_with_checks([ProgramRegressor(population_size=20, generations=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_law_prints_as_itself():
    assert quick().fit(X, law(X)).formula_ == "2.5*x0*x1 + x2"


def test_the_formula_and_the_export_compute_the_prediction(model, table):
    predicted = model.predict(table[0])
    assert model.score(*table) > 0.9
    assert by_sympy(model.formula_, table[0].to_numpy(), NAMES) == pytest.approx(predicted, 1e-9)
    assert by_export(model, table[0]) == pytest.approx(predicted, 1e-12)


def test_the_front_trades_size_for_error_and_any_row_can_be_chosen(model, table):
    front, other = model.front_, pickle.loads(pickle.dumps(model))
    assert (front["size"].diff()[1:] > 0).all()
    assert (front["error"].diff()[1:] < 0).all()
    assert front["formula"][model.choice_] == model.formula_ == other.formula_
    for other.choice_, error in front["error"].items():
        assert np.mean((other.predict(table[0]) - table[1]) ** 2) == pytest.approx(error, 0.01)


@pytest.mark.parametrize(
    ("x_unit", "y_unit"), [(1e-20, 1), (1e9, 1), (1, 1e-20), (1e9, 1e18), (1e-40, 1e40)]
)
def test_units_do_not_matter(x_unit, y_unit):
    model = quick().fit(X * x_unit, law(X) * y_unit)
    for predicted in (model.predict(UNSEEN * x_unit), by_sympy(model.formula_, UNSEEN * x_unit)):
        assert predicted / y_unit == pytest.approx(law(UNSEEN), 1e-5)


@pytest.mark.parametrize("per_second", [1, 1e9])
@pytest.mark.parametrize("span", [100, 1e8])
def test_unix_times_give_a_duration_and_back(span, per_second):
    start = (1.7e9 + span * ROWS[:, 0]) * per_second
    end = start + 10 * per_second * ROWS[:, 1]
    for inputs, y in [((start, end), end - start), ((start, ROWS[:, 1]), end)]:
        rows = np.column_stack([*inputs, ROWS[:, 2]])
        model = quick().fit(rows[:200], y[:200])
        for predicted in (model.predict(rows), by_sympy(model.formula_, rows)):
            assert np.abs(predicted - y).max() < 0.01 * per_second


@pytest.mark.parametrize("value", [0, 1_700_000_001, -2.5e-48])
def test_a_constant_target_keeps_its_digits(value):
    model = quick(generations=0).fit(X, np.full(len(X), value))
    assert float(model.formula_) == value == pytest.approx(model.predict(X)[0], 1e-14, 0)


@pytest.mark.parametrize("seed", range(3))
def test_noise_gives_the_mean(seed):
    y = np.random.default_rng(seed).normal(size=len(X))
    assert np.ptp(quick().fit(X, y).predict(UNSEEN)) == 0


def test_outliers_are_not_fitted_by_poles():
    for seed in range(5):
        y = X[:, 0] + np.random.default_rng(seed).standard_t(2, len(X))
        dense = np.random.default_rng(9).uniform(1, 5, (20_000, 3))
        assert np.abs(quick().fit(X, y).predict(dense)).max() < 3 * np.abs(y).max()


def test_a_seed_repeats_and_the_global_generators_are_left_alone(model, table):
    random.seed(5)
    before = random.getstate(), np.random.get_state()[1].tolist()
    assert quick().fit(*table).programs_ == model.programs_
    assert before == (random.getstate(), np.random.get_state()[1].tolist())


def test_a_time_limit_ends_the_run(model, table):
    start = time.monotonic()
    quick(generations=None, time_limit=0.3).fit(*table)
    assert 0.3 <= time.monotonic() - start < 10


@pytest.mark.parametrize("predictor_only", [False, True])
def test_a_saved_model_is_the_same_and_holds_no_rows(model, table, tmp_path, predictor_only):
    save(model, tmp_path / "model", predictor_only=predictor_only)
    loaded = load(tmp_path / "model")
    assert loaded.get_params() == model.get_params()
    assert loaded.front_.equals(model.front_)
    assert np.array_equal(loaded.predict(table[0]), model.predict(table[0]))
    with zipfile.ZipFile(tmp_path / "model") as archive:
        text = repr(container.read(archive))
    assert not any(repr(cell) in text for cell in np.column_stack(table).ravel().tolist())


def test_an_unfitted_model_saves_but_has_no_formula(tmp_path):
    save(quick(), tmp_path / "model")
    with pytest.raises(NotFittedError):
        load(tmp_path / "model").to_python()


def test_an_operator_of_your_own_is_used():
    model = quick(operators=["add", lgp.Operator("tanh", 1, np.tanh)]).fit(X, np.tanh(X[:, 0]))
    assert model.formula_ == "tanh(x0)"


@pytest.mark.parametrize(
    ("settings", "rows", "cause"),
    [
        ({"time_limit": 0}, X, "time_limit"),
        ({"generations": -1}, X, "generations"),
        ({"population_size": 1.5}, X, "population_size"),
        ({"max_length": 2}, X, "max_length"),
        ({"operators": ["tan"]}, X, "unknown operator 'tan'"),
        ({}, X * np.nan, "NaN"),
        ({}, X * 1e120, "rescale"),
        ({}, np.full(X.shape, "a"), "convert"),
    ],
)
def test_bad_input_is_refused(settings, rows, cause):
    with pytest.raises(ValueError, match=cause):
        quick(**settings).fit(rows, X[:, 0])
