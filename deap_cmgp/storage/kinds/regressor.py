"""The kind of `ProgramRegressor`. It holds no rows, so all of it belongs to the predictor."""

from typing import Any

import numpy as np

from deap_cmgp import lgp
from deap_cmgp.estimators import ProgramRegressor
from deap_cmgp.storage import programs
from deap_cmgp.storage.fields import ANY, COUNT, NUMBER, Kind, each, of, optional, require


def _learned(attribute: str, check: Any) -> tuple[Any, ...]:
    return attribute, optional(check), lambda model: getattr(model, attribute, None)


def _build(**attributes: Any) -> ProgramRegressor:
    learned = {name: attributes.pop(name) for name in list(attributes) if name.endswith("_")}
    model: Any = ProgramRegressor(**attributes)
    if (names := learned.pop("feature_names_in_")) is not None:
        model.feature_names_in_ = names
    if any(value is not None for value in learned.values()):
        require(None not in learned.values(), "a part of a fitted estimator is missing")
        vars(model).update(learned, n_features_in_=learned["iset_"].n_inputs)
        programs.check_programs(model.programs_, model.iset_)
        require(-len(model.sizes_) <= model.choice_ < len(model.sizes_), "no such formula")
    return model


KINDS = {
    "program regressor": Kind(
        ProgramRegressor,
        {
            "operators": (
                "operators",
                of(list, tuple),
                lambda model: programs.write_operators(model.operators),
                programs.read_operators,
            ),
            "max_length": ("max_length", COUNT),
            "population_size": ("population_size", COUNT),
            "generations": ("generations", optional(COUNT)),
            "time_limit": ("time_limit", optional(NUMBER)),
            "seed": ("random_state", ANY),
            "column_names": _learned("feature_names_in_", of(np.ndarray)),
            "instruction_set": _learned("iset_", of(lgp.InstructionSet)),
            "programs": _learned("programs_", each(of(lgp.Program), "front")),
            "sizes": _learned("sizes_", each(COUNT, "front")),
            "errors": _learned("errors_", each(NUMBER, "front")),
            "choice": _learned("choice_", of(int)),
        },
        build=_build,
    )
}
