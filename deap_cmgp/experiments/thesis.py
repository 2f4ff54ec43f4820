"""The methods of the thesis's chapter 5."""

from functools import partial

from deap_cmgp import presets
from deap_cmgp.estimators import CMGPClassifier, StreamClassifier

__all__ = ["thesis_methods"]


def thesis_methods(*, literal: bool = False) -> dict[str, StreamClassifier]:
    """Return the thesis's four methods, and the active method to set beside them.

    Args:
        literal: Whether the four lack every repair: there is no purity gate, a test follows every
            row, and the point archive is not topped up.
    """
    methods = {
        "baseline": presets.baseline,
        "ent": presets.ent,
        "ent-pa": partial(presets.ent_pa, fill=False),
        "bv-gp": partial(presets.bv_gp, fill=False),
    }
    models = {
        name: StreamClassifier(CMGPClassifier("literal"), method, spacing=1)
        if literal
        else StreamClassifier(method=name)
        for name, method in methods.items()
    }
    return models | {"active": StreamClassifier()}
