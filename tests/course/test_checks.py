import random
from functools import partial
from itertools import count

import numpy as np
import pytest
from deap import tools

from deap_cmgp import lgp, stream
from deap_cmgp.checks import CheckFailed, check_crossover, check_detector, check_mutation

ISET, WIDER = lgp.InstructionSet(3), lgp.InstructionSet(50)


def test_the_librarys_own_operators_pass_and_the_users_seed_survives(capsys):
    before = random.getstate()
    check_crossover(lgp.cxSegment)
    for mutate in (lgp.mutProgram, lgp.mutInsert, lgp.mutField, lgp.mutExtend):
        check_mutation(partial(mutate, iset=ISET), ISET)
    check_detector(stream.detectBehaviour)
    check_detector(stream.detectSurge)
    check_detector(stream.detectEntropy, monitor=stream.queryAll)
    assert capsys.readouterr().out.count("Passed") == 8
    assert random.getstate() == before


def swap_whole(a, b):
    a[:], b[:] = b[:], a[:]
    return a, b


@pytest.mark.parametrize(
    ("mate", "cause"),
    [
        (lambda a, b: None, "returned NoneType"),
        (lambda a, b: (a[:1] + b[1:], b[:1] + a[1:]), "in place"),
        (lambda a, b: (a, b), "no new program"),
        (swap_whole, "no new program"),
        (tools.cxTwoPoint, "Given 16 and 1 instruction.*raised ValueError"),
        (tools.cxMessyOnePoint, "Keep to 2 to 32"),
        (lambda a, b: (lgp.mutField(a, iset=ISET)[0], b), "neither parent had"),
    ],
)
def test_a_faulty_crossover_is_told_why(mate, cause):
    with pytest.raises(CheckFailed, match=cause):
        check_crossover(mate, ISET)


@pytest.mark.parametrize(
    ("mutate", "cause"),
    [
        (lambda p: lgp.mutSwap(p)[0], r"return \(individual,\)"),
        (partial(lgp.mutInsert, iset=WIDER), "could not run"),
        (partial(lgp.mutInsert, iset=ISET, max_length=99), "a program of 33"),
        (partial(tools.mutUniformInt, low=0, up=3, indpb=0.5), "not an `Instruction`"),
        (lambda p: (np.random.default_rng().shuffle(p) or p,), "two results"),
    ],
)
def test_a_faulty_mutation_is_told_why(mutate, cause):
    with pytest.raises(CheckFailed, match=cause):
        check_mutation(mutate, ISET)


@pytest.mark.parametrize(
    ("detect", "cause"),
    [
        (lambda state: False, "returned False"),
        (lambda state: None, "no alarm"),
        (lambda state: state.alarm("always"), "60 alarms"),
        (lambda state: state.alarm("timer") if state.seen % 1050 == 0 else None, "did not change"),
        (lambda state: state.notes["mine"], "After 50 rows, it raised KeyError"),
        (lambda state: state.memory.weights.fill(0), "changed the history or the training set"),
        (lambda state, n=count(): state.alarm("x") if next(n) == 62 else None, "state.notes"),  # noqa: B008
    ],
)
def test_a_faulty_detector_is_told_why(detect, cause):
    with pytest.raises(CheckFailed, match=cause):
        check_detector(detect)
