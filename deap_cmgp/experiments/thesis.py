"""The methods of the thesis's chapter 5."""

from functools import partial

from deap_cmgp import presets
from deap_cmgp.estimators import CMGPClassifier, StreamClassifier


def thesis_methods(*, literal: bool = False) -> dict[str, StreamClassifier]:
    """Return the thesis's four methods, with Bv-pattern and the active method beside them.

    Args:
        literal: Whether the first five lack every repair: there is no purity gate, a test follows
            every row, and the point archive is not topped up.
    """
    methods = {
        "baseline": presets.baseline,
        "ent": presets.ent,
        "ent-pa": partial(presets.ent_pa, fill=False),
        "bv-gp": partial(presets.bv_gp, fill=False),
        "bv-pattern": presets.bv_pattern,
    }
    models = {
        name: StreamClassifier(CMGPClassifier("literal"), method, spacing=1)
        if literal
        else StreamClassifier(method=name)
        for name, method in methods.items()
    }
    return models | {"active": StreamClassifier()}
