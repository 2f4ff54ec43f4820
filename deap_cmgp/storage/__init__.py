"""Model files: saving and loading, their schema, its migration, and the one atomic write."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deap_cmgp.storage.model_file import load, save
    from deap_cmgp.storage.predictor import Predictor

__all__ = ["Predictor", "load", "save"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `atomic` can be used without the estimators.
    if name in __all__:
        return getattr(import_module("deap_cmgp.storage.model_file"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
