"""Generated cases for the labs' exercises.

A function with the name of an exercise returns its arguments and the right answer. The answer
comes from a library, or the case is built from it, so that none is the lab's own solution.
"""

from typing import Any

import numpy as np
from deap import tools
from numpy.random import Generator
from scipy import spatial, special, stats
from sklearn import metrics

from deap_cmgp import cmgp, lgp

Case = tuple[tuple[Any, ...], Any]
# It can read and list the programs of every lab.
ISET = lgp.InstructionSet(3, names=["a", "b", "c"], addresses=3)


def _program(rng: Generator) -> tuple[lgp.Program, lgp.InstructionSet]:
    iset = lgp.InstructionSet(2, names=["a", "b"], operators=["add", "sub", "mul"], n_registers=3)
    registers, operands = ["r0", "r1", "r2"], ["r0", "r1", "r2", "a", "b", "1.5"]
    lines = [
        f"{r} = {r} {rng.choice(list('++-*'))} {rng.choice(operands)}"
        for r in rng.choice(registers, 6)
    ]
    return lgp.parse("\n".join(lines), iset), iset


def run(rng: Generator) -> Case:
    (program, iset), inputs = _program(rng), rng.integers(-3, 4, 2).tolist()
    return (program, inputs), lgp.execute([program], np.array([inputs], float), iset)[0, 0]


def is_effective(rng: Generator) -> Case:
    program, _ = _program(rng)
    flags = []
    for start, first in enumerate(program):  # Follow each result forwards.
        reached = {first.target}
        for later in program[start + 1 :]:
            if later.mode == lgp.Mode.REGISTER and later.operand in reached:
                reached.add(later.target)
        flags.append(0 in reached)
    return (program,), flags


def sigmoid_error(rng: Generator) -> Case:
    outputs, labels = rng.normal(0, 4, 5).round(1), rng.integers(2, size=5)
    return (outputs, labels), metrics.mean_squared_error(labels, special.expit(outputs))


def membership(rng: Generator) -> Case:
    outputs, cluster = rng.normal(0, 3, (2, 4)).round(1)
    bell = stats.norm(*stats.norm.fit(cluster))
    return (outputs, cluster), bell.pdf(outputs) / bell.pdf(bell.mean())


def is_unknown(rng: Generator) -> Case:
    least, memberships = int(rng.integers(2, 9)), rng.integers(10, size=(3, 5))
    unknown = [not any(m >= least for m in row) for row in memberships.T]
    return (memberships / 10, least / 10), unknown


def _scores(rng: Generator, n: int) -> list[tuple[int, ...]]:
    return list(map(tuple, rng.integers(-1, 2, (n, 3)).tolist()))


def _learners(scores: Any) -> list[cmgp.Learner]:
    learners = [cmgp.Learner() for _ in scores]
    for learner, own in zip(learners, scores, strict=True):
        learner.fitness.wvalues = tuple(own)
    return learners


def _dominators(scores: Any) -> np.ndarray:
    fitnesses = [learner.fitness for learner in _learners(scores)]
    return np.array([sum(other.dominates(own) for other in fitnesses) for own in fitnesses])


def dominates(rng: Generator) -> Case:
    scores = _scores(rng, 2)
    return tuple(scores), bool(_dominators(scores)[1])


def ranks(rng: Generator) -> Case:
    scores = _scores(rng, 7)
    return (scores,), cmgp.pareto_ranks(_learners(scores), penalise_ties=True)


def front_share(rng: Generator) -> Case:
    older, newer = _scores(rng, 3), _scores(rng, 4)
    return (older, newer), np.mean(np.flatnonzero(_dominators(older + newer) == 0) >= len(older))


def non_dominated(rng: Generator) -> Case:
    outcomes = rng.integers(2, size=(5, 4))
    return (outcomes,), np.flatnonzero(_dominators(outcomes.tolist()) == 0)


def points_to_keep(rng: Generator) -> Case:
    outcomes, is_kept = rng.integers(2, size=(4, 6)), np.zeros(6, bool)
    for tells in (outcomes[:, None] > outcomes).reshape(-1, 6):
        is_kept[tells.argmax()] |= tells.any() and not tells[is_kept].any()
    return (outcomes,), np.flatnonzero(is_kept)


def evaluations(rng: Generator) -> Case:
    (programs, points), sample = rng.integers(1, 30, (2, 4)), rng.integers(99)
    logbook = tools.Logbook()
    for nevals, archived in zip(programs.tolist(), points.tolist(), strict=True):
        logbook.record(nevals=nevals, points=archived)
    return (logbook, int(sample)), programs.sum() * sample + programs[1:] @ points[:-1]


def entropy(rng: Generator) -> Case:
    old, new = rng.multinomial(5, [0.25] * 4, 2) / 5
    return (old.tolist(), new.tolist()), 1 - spatial.distance.jensenshannon(old, new, 2) ** 2


def detection_rate(rng: Generator) -> Case:
    labels, predictions = rng.choice([0, 0, 2, 3], 8), rng.integers(4, size=8)
    rate = metrics.recall_score(labels, predictions, labels=np.unique(labels), average="macro")
    return (labels, predictions), rate


def matches(rng: Generator) -> Case:
    box = np.sort(rng.integers(1, 10, (3, 2)))
    row, is_inside = rng.integers(box[:, 0], box[:, 1] + 1), rng.random() < 0.4
    if not is_inside:
        feature, side = rng.integers(3), rng.integers(2)
        row[feature] = box[feature, side] + 2 * side - 1
    return (list(map(tuple, (box / 10).tolist())), (row / 10).tolist()), is_inside


def updated(rng: Generator) -> Case:
    (prediction, error), reward = rng.integers(1000, size=2).tolist(), int(rng.choice([0, 1000]))
    beta = int(rng.integers(1, 10)) / 10
    miss = (1 - beta) * abs(reward - prediction)
    expected = np.average([[prediction, error], [reward, miss]], 0, [1 - beta, beta])
    return (prediction, error, reward, beta), expected


def balanced(rng: Generator) -> Case:
    votes, groups = rng.integers(1, 9, 5) / 2, rng.integers(3, size=5)
    copies = rng.integers(1, 5, 5)
    return (votes, groups, copies), votes * ((groups[:, None] == groups) @ copies) ** 2


def holds(rng: Generator) -> Case:
    values, (start, end) = rng.integers(-9, 9, 5) / 2, rng.choice(8, 2, replace=False) - 4.0
    ends, heights = ([start, end], [0, 1]) if start < end else ([end, start], [1, 0])
    return (values, float(start), float(end)), np.interp(values, ends, heights)


def newton_step(rng: Generator) -> Case:
    scores, degrees = rng.normal(size=5).round(1), rng.integers(1, 5, 5) / 4
    labels, h = rng.integers(2, size=5), 1e-3
    left, middle, right = (
        -special.log_expit((scores + step * degrees) * (2 * labels - 1)).sum()
        for step in (-h, 0, h)
    )
    return (scores, degrees, labels), h / 2 * (left - right) / (left - 2 * middle + right)


def front(rng: Generator) -> Case:
    terms, losses = rng.integers(1, 6, 6), rng.integers(1, 6, 6) / 10
    dominators = _dominators(-np.c_[terms, losses])
    return (terms.tolist(), losses.tolist()), np.flatnonzero(dominators == 0)


def _three_address_lines(rng: Generator, n: int) -> list[str]:
    """Return instructions that are also Python. They never read the input `c`."""
    forms, arguments = ["{} + {}", "{} - {}", "min({}, {})", "max({}, {})"], ["r0", "r1", "a", "b"]
    return [
        f"r{rng.integers(2)} = " + rng.choice(forms).format(*rng.choice(arguments, 2))
        for _ in range(n)
    ]


def semantic_introns(rng: Generator) -> Case:
    lines, X = _three_address_lines(rng, 6), rng.integers(-3, 4, (2, 3))

    def outputs(code: list[str]) -> list[int]:
        rows = [{"a": a, "b": b, "r0": 0, "r1": 0} for a, b, _ in X.tolist()]
        for row in rows:
            exec("\n".join(code), row)
        return [row["r0"] for row in rows]

    program = lgp.parse("\n".join(lines), ISET)
    running = np.flatnonzero(np.logical_not(lgp.intron_mask(program, ISET))).tolist()
    return (program, X), [
        i for i in running if outputs(lines[:i] + lines[i + 1 :]) == outputs(lines)
    ]


def silent_share(rng: Generator) -> Case:
    def drop_last(program: lgp.Program) -> tuple[lgp.Program]:
        del program[-1]
        return (program,)

    targets = rng.integers(2, size=rng.integers(1, 5))  # The last instruction matters if it is 0.
    codes = [[*_three_address_lines(rng, 3), f"r{target} = r1 + c"] for target in targets]
    return ([lgp.parse("\n".join(code), ISET) for code in codes], drop_last), targets.mean()


def survivors(rng: Generator) -> Case:
    errors, order = rng.choice([0, 1, 1, 3], (6, 3)), rng.permutation(3)
    _, places = np.unique(errors[:, order], axis=0, return_inverse=True)  # As words are sorted.
    return (errors, order.tolist()), np.flatnonzero(places == 0)


def example_share(rng: Generator) -> Case:
    distances, ages = rng.integers(5, 10, 5) / 10, rng.integers(30, size=5) * 1.0
    labels, blur, span = rng.integers(2, size=5), rng.choice([0.1, 0.3]), rng.choice([50.0, 1000.0])
    shares = special.softmax(-8 * (np.log(distances + blur) + np.log1p(ages / span)))
    return (distances, ages, labels, blur, span), shares @ labels


def whole_vote(rng: Generator) -> Case:
    voters, classes = rng.integers(2, 5, 2)
    shares = rng.multinomial(10, [1 / classes] * classes, voters) / 10
    says = rng.integers(1, 10, voters) / 10
    odds = np.prod((classes * shares + 0.1) ** says[:, None], axis=0)
    return (shares, says), odds / odds.sum()


def new_says(rng: Generator) -> Case:
    voters, classes = rng.integers(2, 5, 2)
    says, logs = rng.integers(10, size=voters) / 10, rng.integers(-30, 1, (voters, classes)) / 10
    label, rate, h = int(rng.integers(classes)), int(rng.integers(1, 6)) / 10, 1e-5
    below, above = (
        special.log_softmax((says + step * np.eye(voters)) @ logs, axis=1)[:, label]
        for step in (-h, h)
    )
    return (says, logs, label, rate), (says + rate * (above - below) / (2 * h)).clip(0)
