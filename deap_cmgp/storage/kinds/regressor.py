"""The kind of `ProgramRegressor`. It holds no rows, so all of it belongs to the predictor."""

from typing import Any

import numpy as np

from deap_cmgp import lgp
from deap_cmgp.estimators import ProgramRegressor
from deap_cmgp.storage.fields import Count, Is, Number, Whole
from deap_cmgp.storage.kinds.estimators import EstimatorKind, Operators
from deap_cmgp.storage.programs import check_programs
from deap_cmgp.storage.schema import attribute, require


class ProgramRegressorKind(EstimatorKind, name="program regressor", of=ProgramRegressor):
    may_lack = ("feature_names_in_",)

    operators: Operators
    max_length: Count
    population_size: Count
    generations: Count | None
    time_limit: Number | None
    seed: Any = attribute("random_state")
    column_names: np.ndarray | None = attribute("feature_names_in_")
    instruction_set: Is[lgp.InstructionSet] | None = attribute("iset_")
    programs: list[Is[lgp.Program]] | None = attribute("programs_")
    sizes: list[Count] | None = attribute("sizes_")
    errors: list[Number] | None = attribute("errors_")
    choice: Whole | None = attribute("choice_")

    def build(self, **attributes: Any) -> ProgramRegressor:
        model = super().build(**attributes)
        if self.instruction_set:
            model.n_features_in_ = self.instruction_set.n_inputs
        return model

    def check(self, model: Any) -> None:
        require(model.operators is not None, "a regressor needs operators")
        if self.instruction_set:
            check_programs(model.programs_, model.iset_)
            count = len(model.programs_)
            require(count == len(model.sizes_) == len(model.errors_), "the front's lists differ")
            require(-count <= model.choice_ < count, "no such formula")
