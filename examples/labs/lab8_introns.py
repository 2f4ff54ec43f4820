# %% [markdown]
# # Lab 8: introns, effective mutation and lexicase
#
# **Aims.** By the end you can tell a structural intron from a semantic one, measure how much of a
# mutation's work is wasted, and say what lexicase selection keeps that a tournament loses.
#
# Run the cells in order. Fill in each gap, then run the check below it.

# %%
import random
from collections.abc import Callable
from functools import partial
from itertools import permutations, product

import matplotlib.pyplot as plt
import numpy as np
from deap import base, creator, tools

from deap_cmgp import lgp
from deap_cmgp.checks import attempt, check_close, check_generated, check_that

plt.style.use("tableau-colorblind10")
random.seed(0)
parts = {"names": ["a", "b", "c"], "operators": ["add", "sub", "min", "max"], "constants": None}
iset = lgp.InstructionSet(3, addresses=3, **parts)

# A synthetic problem of 100 cases: return the middle one of three whole numbers.
cases = np.random.default_rng(0).integers(-50, 51, (100, 3))
target = np.median(cases, axis=1)

# %% [markdown]
# ## 1. Two kinds of intron
#
# Lab 1's instructions had two addresses, so each read the register that it wrote. With three, as in
# `r1 = a + r2`, an instruction may overwrite all the earlier work on its target. There are four
# registers here. They start at 0, and `r0` holds the output at the end.
#
# A *structural* intron cannot reach the output, whatever the inputs are. A *semantic* intron does
# reach it, yet makes no difference on the rows at hand. This program solves the problem. Before you
# run the cell, find its two structural introns and its one semantic intron.

# %%
median = lgp.parse(
    """
    r0 = a + c
    r1 = min(a, b)
    r2 = max(a, b)
    r2 = max(r2, r1)
    r3 = r1 - c
    r2 = min(r2, c)
    r0 = max(r1, r2)
    """,
    iset,
)
print("Structural introns, counted from 0:", np.flatnonzero(lgp.intron_mask(median, iset)))

# %% [markdown]
# **Exercise 1.** Find the semantic introns. An instruction is one if it is not a structural intron,
# and the program without that one instruction gives the same output on every row of `X`. Test each
# by itself, with all the others in place, even the structural introns.
# `lgp.execute([program], X, iset)[0]` gives a program's outputs, and
# `lgp.intron_mask(program, iset)` is a list that has True for each structural intron.


# %%
def semantic_introns(program: lgp.Program, X: np.ndarray) -> list[int]:
    """Return a list of their positions in `program`, counted from 0, in rising order."""
    # BEGIN SOLUTION
    outputs, found = lgp.execute([program], X, iset)[0], []
    for i, is_structural in enumerate(lgp.intron_mask(program, iset)):
        if not is_structural:
            shorter = program[:i] + program[i + 1 :]
            if (lgp.execute([shorter], X, iset)[0] == outputs).all():
                found.append(i)
    return found
    # END SOLUTION


# %% tags=["check"]
for code, rows, expected, hint in [
    ("r0 = a + b; r0 = r0 + c", [[1, 2, 0]], [1], "Return a list of positions. Count from 0."),
    ("r0 = a + b; r0 = r0 + c", [[1, 2, 0], [1, 2, 5], [1, 2, -5]], [], "Every row must agree."),
    ("r0 = a + b; r1 = a - b", [[1, 2, 0]], [], "Leave the structural introns out."),
    (
        "r0 = a + b; r0 = r0 + c; r0 = r0 - c",
        [[1, 2, 5]],
        [],
        "Take out just one instruction, and keep all that come after it.",
    ),
    (
        "r0 = a + b; r0 = max(r0, c); r0 = max(r0, c); r0 = r0 + a",
        [[1, 2, 5], [4, 4, 0]],
        [1, 2],
        "Either `max` can go, so find them all. Put each instruction back before the next test.",
    ),
    (
        "r0 = a + b; r0 = b + a",
        [[1, 2, 0]],
        [1],
        "Keep the structural introns in the program: they have positions, and may take over.",
    ),
]:
    case = f"semantic_introns of `{code}` on {rows}"
    got = attempt(f"On {case}", semantic_introns, lgp.parse(code, iset), np.array(rows), hint=hint)
    check_close(got, expected, case, hint)
check_generated(semantic_introns, "semantic_introns")

# %% [markdown]
# Predict whether random programs have more introns with two addresses or with three. With
# `effective=True`, a program is built from its end so that it has no structural intron. Can it
# still have semantic ones?

# %%
print("Semantic introns of the program above:", semantic_introns(lgp.clone(median), cases))
two_addresses = lgp.InstructionSet(3, **parts)
makers = {
    "Two addresses": partial(lgp.genRandom, two_addresses),
    "Three addresses": partial(lgp.genRandom, iset),
    "Three, effective=True": partial(lgp.genRandom, iset, effective=True),
}
samples = [[make(12, 12) for _ in range(100)] for make in makers.values()]
n_structural = np.array([12 - lgp.effective_lengths(sample, iset).mean() for sample in samples])
n_semantic = np.array([np.mean([len(semantic_introns(p, cases)) for p in s]) for s in samples])

_, ax = plt.subplots(figsize=(7, 3.2), layout="constrained")
ax.barh(list(makers), n_structural, label="Structural introns")
ax.barh(list(makers), n_semantic, left=n_structural, hatch="//", label="Semantic introns")
n_introns = n_structural + n_semantic
ax.barh(list(makers), 12 - n_introns, left=n_introns, label="The rest")
ax.set(xlabel="Instructions of a random program, mean of 100", xlim=(0, 12), ylim=(2.6, -1.2))
ax.legend(ncols=3, loc="upper center")
plt.show()

# %% [markdown]
# ## 2. Mutations that change nothing
#
# `lgp.effective(program, iset)` returns a program's *effective code*: a copy without the structural
# introns. A mutation is *silent* if the child's effective code equals the parent's. Such a child
# costs an evaluation, and can only score as its parent did.
#
# **Exercise 2.** Measure that waste. Mutate one copy of each program, once, and leave the programs
# themselves as they are. `lgp.clone(program)` makes a copy. As in DEAP, `mutate(program)` changes
# its argument in place, and returns it in a tuple of one.


# %%
def silent_share(programs: list[lgp.Program], mutate: Callable) -> float:
    """Return the share of the mutations that were silent, from 0 to 1."""
    # BEGIN SOLUTION
    silent = 0
    for parent in programs:
        (child,) = mutate(lgp.clone(parent))
        silent += lgp.effective(child, iset) == lgp.effective(parent, iset)
    return silent / len(programs)
    # END SOLUTION


# %% tags=["check"]
def drop_last(program: lgp.Program) -> tuple[lgp.Program]:
    del program[-1]
    return (program,)


quiet, loud = "r0 = a + b; r1 = a - b", "r0 = a + b; r0 = r0 + a"
for codes, expected, hint in [
    ([loud], 0, "Mutate a copy, take the child out of its tuple, and count the silent ones."),
    (
        [quiet],
        1,
        "Compare the effective code of both, not the whole programs. A share is from 0 to 1.",
    ),
    ([quiet, loud, loud, loud], 0.25, "Return a share of all the programs, not a count."),
    (["r0 = a + b; r0 = b + a"], 0, "Compare the instructions, not their number or their outputs."),
]:
    parents = [lgp.parse(code, iset) for code in codes]
    case = f"silent_share({codes}, drop_last)"
    check_close(
        attempt(f"On {case}", silent_share, parents, drop_last, hint=hint), expected, case, hint
    )
    is_intact = parents == [lgp.parse(code, iset) for code in codes]
    check_that(is_intact, f"{case} changed the programs that it was given. Mutate a copy.")
check_generated(silent_share, "silent_share")

# %% [markdown]
# A *free* mutation falls anywhere, and an *effective* one must change the effective code. Predict
# the share of free mutations that are silent, with two addresses and with three. Does an effective
# mutation always change the outputs?

# %%
mutations = {
    "free": partial(lgp.mutProgram, iset=iset),
    "effective": partial(lgp.mutProgram, iset=iset, effective=True),
}
silent_bars, same_bars = {}, {}
for name, own_set, mutate in [
    ("Free,\ntwo addresses", two_addresses, mutations["free"]),
    ("Free,\nthree addresses", iset, mutations["free"]),
    ("Effective,\nthree addresses", iset, mutations["effective"]),
]:
    parents = [lgp.genRandom(own_set, 12, 12) for _ in range(500)]
    # With equal generators, both measures see the same mutations.
    first, second = (partial(mutate, iset=own_set, rng=random.Random(0)) for _ in range(2))
    children = [first(lgp.clone(parent))[0] for parent in parents]
    ties = lgp.execute(children, cases, iset) == lgp.execute(parents, cases, iset)
    silent_bars[name] = silent_share(parents, second)
    same_bars[name] = ties.all(axis=1).mean()

_, ax = plt.subplots(figsize=(7, 3.5), layout="constrained")
for shift, shares, label, hatch in (
    (-0.2, silent_bars, "Silent", ""),
    (0.2, same_bars, "Same outputs", "//"),
):
    bars = ax.bar(np.arange(3) + shift, list(shares.values()), 0.4, label=label, hatch=hatch)
    ax.bar_label(bars, fmt="%.2f")
ax.set_xticks(range(3), list(silent_bars))
ax.set(ylabel="Share of 500 mutations", ylim=(0, 1))
ax.legend()
plt.show()

# %% [markdown]
# ## 3. Lexicase selection
#
# A tournament draws a few programs, and takes the one with the least total error. Lexicase never
# adds errors up. For each parent that it needs, it shuffles the cases and starts with all the
# programs. On each case in turn, it keeps those whose error is the least among the programs that
# are still left. The parent is drawn from the survivors.
#
# **Exercise 3.** Write that filter. `errors` has a row for each program and a column for each case.
# `order` is a list of the numbers of the cases, already shuffled.


# %%
def survivors(errors: np.ndarray, order: list[int]) -> list[int]:
    """Return a list of the numbers of all the programs that are left, in rising order."""
    # BEGIN SOLUTION
    left = list(range(len(errors)))
    for case in order:
        least = errors[left, case].min()
        left = [i for i in left if errors[i, case] == least]
    return left
    # END SOLUTION


# %% tags=["check"]
for table, order, expected, hint in [
    ([[0], [1]], [0], [0], "The least error wins. A row is a program, and a column is a case."),
    ([[0], [0], [1]], [0], [0, 1], "Keep all that tie, and return all that are left."),
    ([[2], [1]], [0], [1], "The least error need not be 0."),
    ([[0, 1], [0, 0]], [0, 1], [1], "While programs tie, go on to the next case."),
    (
        [[1, 0], [0, 5], [0, 3], [1, 3]],
        [0, 1],
        [2],
        "Compare only those that are left, one case at a time, and keep their first numbers.",
    ),
    ([[0, 1], [1, 0]], [1, 0], [1], "Take the cases in the given `order`."),
]:
    case = f"survivors({table}, {order})"
    got = attempt(f"On {case}", survivors, np.array(table), order, hint=hint)
    check_close(got, expected, case, hint)
check_generated(survivors, "survivors")

# %% [markdown]
# Program 0 below has the least total error, and program 3 has the most. Predict how often each
# kind of selection picks them.

# %%
errors = np.array([[1, 1, 1, 1], [0, 0, 3, 2], [3, 0, 0, 3], [4, 4, 4, 0]])
by_lexicase = np.zeros(4)
for order in permutations(range(4)):
    left = list(survivors(errors.copy(), list(order)))
    by_lexicase[left] += 1 / 24 / len(left)
winners = [min(drawn, key=lambda i: errors[i].sum()) for drawn in product(range(4), repeat=4)]

_, ax = plt.subplots(figsize=(7, 3.5), layout="constrained")
ax.bar(np.arange(4) - 0.2, np.bincount(winners) / len(winners), 0.4, label="Tournament of 4")
ax.bar(np.arange(4) + 0.2, by_lexicase, 0.4, hatch="//", label="Lexicase")
ax.set_xticks(range(4), [f"Program {i}\n{row}" for i, row in enumerate(errors)])
ax.set(xlabel="Errors on four cases", ylabel="Chance of being picked")
ax.legend()
plt.show()

# %% [markdown]
# ## 4. Both together
#
# Now evolve the median, with each kind of selection and each kind of mutation. A program's error on
# a case is 0 if its output is exactly right, and otherwise 1. All four methods get the same number
# of evaluations. Predict the best and the worst of them.

# %%
RUNS, SIZE, GENERATIONS = 6, 50, 30
creator.create("CaseErrors", base.Fitness, weights=(-1.0,) * len(cases))
creator.create("Solver", lgp.Program, fitness=creator.CaseErrors)
selections = {
    # On `fitness` itself, DEAP's tournament would let the first case decide.
    "Tournament": partial(tools.selTournament, tournsize=4, fit_attr="right"),
    "Lexicase": lgp.selLexicase,
}


def evolve(select: Callable, mutate: Callable) -> list[tuple[int, int]]:
    """Return, for each generation, how many cases the best program gets wrong, and all do."""
    population, log = [creator.Solver(lgp.genRandom(iset, 5, 15)) for _ in range(SIZE)], []
    for _ in range(GENERATIONS):
        wrong = lgp.execute(population, cases, iset) != target
        for program, own in zip(population, wrong.tolist(), strict=True):
            program.fitness.values, program.right = own, own.count(False)
        log.append((wrong.sum(axis=1).min(), wrong.all(axis=0).sum()))
        population = [mutate(lgp.clone(parent))[0] for parent in select(population, SIZE)]
    return log


_, axes = plt.subplots(1, 2, figsize=(11, 4), layout="constrained", sharey=True)
for selection, colour in zip(selections, ("C0", "C1"), strict=True):
    for mutation, line in zip(mutations, ("--", "-"), strict=True):
        logs = np.array([evolve(selections[selection], mutations[mutation]) for _ in range(RUNS)])
        name = f"{selection}, {mutation} mutation"
        print(f"{name}: solved in {np.sum(logs[:, :, 0].min(axis=1) == 0)} of {RUNS} runs")
        for ax, means in zip(axes, logs.mean(axis=0).T, strict=True):
            ax.plot(means, line, color=colour, label=name)
axes[0].set(title="The best program is wrong", xlabel="Generation")
axes[0].set(ylabel=f"Cases, mean of {RUNS} runs")
axes[1].set(title="Every program is wrong", xlabel="Generation")
axes[1].legend()
plt.show()

# %% [markdown]
# Six runs are few, and the order of the methods may change with the seed. Raise `RUNS` before you
# trust a small gap.
#
# ## To discuss
#
# 1. The library skips structural introns whenever it runs a program. Why is it not safe, or cheap,
#    to drop the semantic ones too?
# 2. The four methods had equal numbers of evaluations. Is that fair to free mutation?
# 3. Suppose that errors were real numbers, with no ties. How many cases would lexicase look at for
#    each parent? What does `lgp.selEpsilonLexicase` do about that?
