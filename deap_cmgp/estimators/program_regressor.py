"""Symbolic regression as a scikit-learn estimator."""

import itertools
import math
import time
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from deap import algorithms, base
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from deap_cmgp import lgp, presets
from deap_cmgp.estimators import arguments
from deap_cmgp.estimators.generators import StandIns, private_generator
from deap_cmgp.lgp.terms import write_term
from deap_cmgp.lgp.units import Units

OPERATORS = ("add", "sub", "mul", "div", "sqrt", "log", "exp", "sin", "cos")
SAMPLE = 1024  # The most rows that constants are fitted on.
GENERATIONS = 25
LARGEST = 1e50  # Well within what programs hold in double precision.
LEAST_GAIN = 0.005  # With any number of rows, an instruction must take this share off the error.


class ProgramRegressor(RegressorMixin, BaseEstimator):
    """Finds a short formula for `y`, by `presets.regression` under DEAP's `eaSimple`.

    Args:
        operators: What formulas are made of: names from `lgp.OPERATORS`, or an `lgp.Operator`.
        max_length: The most instructions in a program, besides those that change units.
        population_size: The number of programs.
        generations: The most generations. None means 25, or no limit if there is a `time_limit`.
        time_limit: Seconds after which no new generation starts. With one, a seed may not repeat.
        random_state: A seed or a NumPy generator.

    Attributes:
        choice_: The row of `front_` that predicts. Set it to use another.
        programs_: The program of each row of `front_`.
        sizes_: Their sizes, as in `front_`.
        errors_: Their errors, as in `front_`.
        iset_: Their instruction set.
    """

    def __init__(
        self,
        *,
        operators: Sequence[str | lgp.Operator] = OPERATORS,
        max_length: int = 64,
        population_size: int = 200,
        generations: int | None = None,
        time_limit: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.operators = operators
        self.max_length = max_length
        self.population_size = population_size
        self.generations = generations
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Evolve formulas, and choose the one that best trades error against size.

        Args:
            X: An array or a frame of finite numbers.
            y: A number for each row.
        """
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        sizes = np.abs(np.column_stack([X, y.astype(float)])).max(axis=0)
        if sizes.max() > LARGEST or ((sizes > 0) & (sizes < 1 / LARGEST)).any():
            raise ValueError(
                f"columns must lie within ±{LARGEST:g}, and be 0 or reach {1 / LARGEST:g}: rescale"
            )
        iset = lgp.InstructionSet(X.shape[1], operators=self.operators)
        units, names = Units(iset, X, y, scale=True), getattr(self, "feature_names_in_", None)
        rng = private_generator(self.random_state)
        front = self._evolved_front(units, rng)
        self.choice_ = _best_trade(front, units, rng)
        self.iset_ = lgp.InstructionSet(
            X.shape[1],
            names=names,
            operators=self.operators,
            n_registers=iset.n_registers + 1,
            dtype=float,
        )
        self.programs_ = [lgp.Program(units.restored(_rounded(each, units))) for each in front]
        self.sizes_ = list(map(len, front))
        self.errors_ = [program.fitness.values[0] * units.y_unit**2 for program in front]
        return self

    def _evolved_front(self, units: Units, rng: Any) -> list[lgp.Model]:
        """Return the programs that beat all shorter ones, from the shortest."""
        size = arguments.whole_number("population_size", self.population_size, 2)
        max_length = arguments.whole_number("max_length", self.max_length, 4)
        deadline, generations = math.inf, float(GENERATIONS)
        if self.time_limit is not None:
            deadline = time.monotonic() + arguments.positive("time_limit", self.time_limit)
            generations = math.inf
        if self.generations is not None:
            generations = arguments.whole_number("generations", self.generations, 0)
        toolbox = base.Toolbox()
        presets.regression(
            toolbox, units.iset, units.X, units.y, rng, max_length=max_length, sample=SAMPLE
        )
        mean = lgp.Model(write_term(float(units.y.mean()), 0, False))
        population, front = [mean, *toolbox.population(n=size - 1)], list[lgp.Model]()
        with StandIns(rng).in_place():  # DEAP's loop draws from the global generator.
            for done in itertools.count():
                algorithms.eaSimple(population, toolbox, 0.5, 0.3, min(done, 1), verbose=False)
                front = _undominated(front + population)
                if done >= generations or time.monotonic() >= deadline:
                    break
        return front

    def predict(self, X: Any) -> np.ndarray:
        """Return the value of `formula_` for each row.

        Args:
            X: Rows with the columns that `fit` was given.
        """
        program = self._program()
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return lgp.execute([program], X, self.iset_)[0]

    @property
    def formula_(self) -> str:
        """The chosen formula, in your columns' names and units, as text that SymPy reads."""
        return self._formula(self._program())

    @property
    def front_(self) -> pd.DataFrame:
        """The `size` in instructions, mean squared training `error` and `formula` of each."""
        check_is_fitted(self)
        formulas = list(map(self._formula, self.programs_))
        return pd.DataFrame({"size": self.sizes_, "error": self.errors_, "formula": formulas})

    def to_python(self) -> str:
        """Return source that defines `predict(x)`, for a sequence of one row's numbers."""
        return lgp.to_python(self._program(), self.iset_, "predict")

    def _formula(self, program: lgp.Program) -> str:
        return lgp.formula(program, self.iset_, digits=15)

    def _program(self) -> lgp.Program:
        check_is_fitted(self, "programs_")
        return self.programs_[self.choice_]


def _undominated(programs: list[lgp.Model]) -> list[lgp.Model]:
    front: list[lgp.Model] = []
    for program in sorted(programs, key=lambda each: (len(each), each.fitness.values)):
        if not front or program.fitness > front[-1].fitness:
            front.append(program)
    return front


def _best_trade(front: list[lgp.Model], units: Units, rng: Any) -> int:
    """Choose by BIC, doubling the error of a program that shoots out of the range of y."""
    X, y, generator = units.X, units.y, np.random.default_rng(rng.getrandbits(64))
    starts, ends = generator.choice(X, (2, 8192))
    margin, room = 4 * np.ptp(X, axis=0) / len(y), np.ptp(y) / 2
    between = starts + generator.uniform(-0.25, 0.5, (len(starts), 1)) * (ends - starts)
    outputs = lgp.execute(front, between.clip(X.min(0) - margin, X.max(0) + margin), units.iset)
    is_wild = (outputs.min(1) < y.min() - room) | (outputs.max(1) > y.max() + room)
    # Not ruled out, since a law may truly have a pole.
    risks = (1 + is_wild) * [program.fitness.values[0] for program in front]
    price = max(math.log(len(y)) / len(y) / 2, LEAST_GAIN)  # Two instructions count as a constant.
    return int(np.argmin(np.log(risks) + price * np.array(list(map(len, front)))))


def _rounded(program: lgp.Model, units: Units) -> lgp.Model:
    """Give the constants the fewest digits that raise the error by no more than a thousandth."""
    trial, constants = lgp.clone(program), lgp.get_constants(program)
    for digits in range(3, 9):
        lgp.set_constants(trial, [float(f"{number:.{digits}g}") for number in constants])
        (error,) = lgp.evalError(trial, X=units.X, y=units.y, iset=units.iset)
        if error <= 1.001 * program.fitness.values[0]:
            return trial
    return program
