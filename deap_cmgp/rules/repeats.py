"""Whether a draft says one thing twice."""

import numpy as np

from deap_cmgp.compiled import bare_kernel, inlined
from deap_cmgp.rules.draft import HEIGHT, RAMP, SET, SLOPE, VOTE, Draft
from deap_cmgp.rules.tracing import end_of


def repeats_itself(draft: Draft) -> bool:
    """Say whether two rules, or two conditions of one, test one thing in one direction."""
    return _repeats(draft.code, draft.features.subjects, np.empty(len(draft), np.int64))


@bare_kernel
def _repeats(code: np.ndarray, subjects: np.ndarray, keys: np.ndarray) -> bool:
    """Give each condition and each rule a key, which owes nothing to limits or to order."""
    kinds, rule = code[0], 1
    while rule < len(kinds):
        end, keys[rule] = end_of(kinds, rule), 0
        # One condition that votes against is as its opposite that votes for.
        side = -1 if end_of(kinds, rule + 1) == end and code[2, rule] < 0 else 1
        for head in range(rule + 1, end):
            if kinds[head] <= RAMP:
                keys[head] = key = _key(code, head, subjects, side)
                keys[rule] += (key ^ key >> 31) * (key | 1)
                for other in range(rule + 1, head):
                    if kinds[other] <= RAMP and keys[other] == key:
                        return True
        for other in range(1, rule):
            if kinds[other] == VOTE and keys[other] == keys[rule]:
                return True
        rule = end
    return False


@inlined
def _key(code: np.ndarray, head: int, subjects: np.ndarray, side: int) -> int:
    if code[0, head] == SET:
        return side * subjects[int(code[1, head])]
    key = is_band = int(code[0, head + 1] == HEIGHT)
    for i in range(head + 1, end_of(code[0], head)):
        if code[0, i] == SLOPE:
            key += subjects[int(code[1, i])] * (1 if is_band or code[2, i] * side > 0 else -1)
    return key
