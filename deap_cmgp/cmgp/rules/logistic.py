"""The log loss, in a loop that vectorises."""

import numpy as np

from deap_cmgp.compiled import bare_kernel, summing_inlined
from deap_cmgp.lgp.elementary import exp, log_abs


@bare_kernel
def to_probabilities(margins: np.ndarray, in_class: np.ndarray, weights: np.ndarray) -> float:
    """Turn each row's log odds into a probability, in place, and return the summed log loss."""
    return summed_loss(margins, in_class, weights)


@summing_inlined
def summed_loss(margins: np.ndarray, in_class: np.ndarray, weights: np.ndarray) -> float:
    """The same, as a part of a kernel."""
    loss = 0.0
    for i in range(len(margins)):
        margin = margins[i]
        odds = exp(-abs(margin))
        loss += weights[i] * (max(margin, 0.0) - in_class[i] * margin + log_abs(1 + odds))
        margins[i] = (1.0 if margin > 0 else odds) / (1 + odds)
    return loss
