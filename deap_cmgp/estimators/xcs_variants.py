"""From an `XCSClassifier`'s variant and parameters to XCS's settings."""

from typing import Any

from deap_cmgp import xcs
from deap_cmgp.estimators import arguments

CONDITIONS, MUTATIONS = 4, 1.5  # That a new rule of the default expects, however wide the table.
TUNED = {"supervised": True, "nu": 10, "beta": 0.1, "spread": 0.6, "mutation_step": 0.2}
CHANGES = ("mutate_class", "balance_deletion", "close_match", "min_experience")  # The paper's four.
VARIANTS: dict[str, dict[str, Any]] = {
    "tuned": dict(zip(CHANGES, (False, False, True, 5), strict=True)),
    "modified": dict(zip(CHANGES, (False, True, True, 1), strict=True)),
    "literal": dict(zip(CHANGES, (False, True, True, 1), strict=True)),
    "traditional": dict(zip(CHANGES, (True, False, False, 0), strict=True)),
}


def changes_of(model: Any) -> dict[str, Any]:
    """Return each of the `CHANGES`: as `model` sets it, or else as its variant has it."""
    if model.variant not in VARIANTS:
        raise ValueError(f"variant must be one of {', '.join(VARIANTS)}, got {model.variant!r}")
    if not isinstance(model.distance, int | float) or not model.distance >= 0:
        raise ValueError(f"distance must be a number of at least 0, got {model.distance!r}")
    given = {name: getattr(model, name) for name in CHANGES if getattr(model, name) is not None}
    changes = VARIANTS[model.variant] | given
    arguments.whole_number("min_experience", changes["min_experience"], 0)
    return changes


def settings_of(model: Any, n_inputs: int) -> xcs.Settings:
    """Return the settings of `model`'s population, for rules on `n_inputs` inputs."""
    own = {name: changes_of(model)[name] for name in ("mutate_class", "balance_deletion")}
    own["population_size"] = arguments.whole_number("population_size", model.population_size, 10)
    others = dict(model.settings or {})
    allowed = [name for name in xcs.Settings._fields if name not in own]
    if unknown := [name for name in others if name not in allowed]:
        raise ValueError(f"settings cannot hold {unknown[0]!r}; it takes {', '.join(allowed)}")
    by_width = {"specified": min(1, CONDITIONS / n_inputs), "mu": min(1, MUTATIONS / n_inputs)}
    usual: Any = {"tuned": TUNED | by_width, "literal": {"greedy": True, "by_instances": True}}
    return xcs.Settings(**own, **usual.get(model.variant, {}) | others).checked()
