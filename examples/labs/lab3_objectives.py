# %% [markdown]
# # Lab 3: three objectives
#
# **Aims.** By the end you can rank a population by Pareto dominance, say how PCGA and NSGA-II
# differ, and tell from a rank histogram when to stop.
#
# Run the cells in order. Fill in each gap, then run the check below it.

# %%
import random
from collections.abc import Callable, Sequence

import matplotlib.pyplot as plt
import numpy as np
from deap import base, tools
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

from deap_cmgp import cmgp, lgp, presets
from deap_cmgp.checks import check_close, check_generated
from deap_cmgp.experiments import plot_pareto_front, plot_rank_histogram

plt.style.use("tableau-colorblind10")
X, y = load_wine(return_X_y=True)
X = scale(X)

Scores = Sequence[float]


def evolve(select: Callable, seed: int = 0) -> list[list[cmgp.Learner]]:
    """Run the thesis's CMGP, and return a copy of class 0's learners after each generation."""
    random.seed(seed)
    toolbox = base.Toolbox()
    presets.thesis(toolbox, lgp.InstructionSet(13, operators=["add", "sub", "mul", "aq"]))
    toolbox.register("select", select)
    # Every in-class point counts as new, so that scores from different generations compare.
    toolbox.register("demand", lambda _, __, points: np.eye(3)[points.y].T)
    toolbox.register("sample", lambda training: training)
    toolbox.register("archive", toolbox.archive, max_points=0)
    toolbox.unregister("stop")
    state = cmgp.Evolution(toolbox.population(150))
    generations = cmgp.iterCMGP(state, toolbox, cmgp.TrainingSet(X, y), 60)
    return [list(map(toolbox.clone, state.members()[0])) for _ in generations]


# %% [markdown]
# ## 1. Dominance
#
# A CMGP learner wants little error, much coverage and few instructions. No one has the best of all
# three. One learner *dominates* another if it is no worse on any objective, and better on some.
# Those that no one dominates are the *Pareto front*.

# %%
history = evolve(cmgp.selPCGA)
_, axes = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
for ax, objectives in zip(axes, [(0, 1), (2, 1)], strict=True):
    plot_pareto_front(history[2], objectives, ax=ax)
plt.show()

# %% [markdown]
# **Exercise 1.** Write dominance for DEAP's `fitness.wvalues`, in which more is always better.


# %%
def dominates(a: Scores, b: Scores) -> bool:
    """Say whether `a` dominates `b`."""
    # BEGIN SOLUTION
    gaps = np.subtract(a, b)
    return gaps.min() >= 0 and gaps.max() > 0
    # END SOLUTION


# %% tags=["check"]
for a, b, expected, hint in [
    ((2, 2, 2), (1, 1, 1), True, "More is better."),
    ((1, 1, 2), (1, 1, 1), True, "Better on one objective is enough, if it ties on the rest."),
    (
        (9, 9, 0),
        (1, 1, 1),
        False,
        "It may not be worse on any. Tuples' `>` stops at the first difference.",
    ),
    ((1, 1, 1), (1, 1, 1), False, "Nothing dominates its equal."),
]:
    check_close(dominates(a, b), expected, f"dominates({a}, {b})", hint)
check_generated(dominates, "dominates")

# %% [markdown]
# ## 2. PCGA against NSGA-II
#
# NSGA-II peels off one front after another, and prefers the uncrowded within a front. PCGA only
# counts: a learner's rank is 1 plus the number that dominate it, plus the number of *earlier*
# learners with just the same scores. The lowest ranks survive.
#
# **Exercise 2.** Write PCGA's ranks.


# %%
def ranks(scores: Sequence[Scores]) -> list[int]:
    """Return each learner's rank."""
    # BEGIN SOLUTION
    return [
        1 + sum(dominates(other, own) for other in scores) + scores[:i].count(own)
        for i, own in enumerate(scores)
    ]
    # END SOLUTION


# %% tags=["check"]
for scores, expected, hint in [
    ([(1, 3), (3, 1)], [1, 1], "The front has rank 1."),
    ([(1, 3), (3, 1), (0, 0)], [1, 1, 3], "Count the dominators, not the fronts."),
    ([(2, 2), (2, 2), (2, 2)], [1, 2, 3], "Each earlier equal adds one."),
]:
    check_close(ranks(scores), expected, f"ranks({scores})", hint)
check_generated(ranks, "ranks")


# %%
final = [learner.fitness.wvalues for learner in history[-1]]
print(f"In the end, {ranks(final).count(1)} of {len(final)} learners have rank 1.")

_, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
for name, select, line in (("PCGA", cmgp.selPCGA, "-"), ("NSGA-II", tools.selNSGA2, "--")):
    run = [[learner.fitness.values for learner in learners] for learners in evolve(select)]
    left.plot([len(set(scores)) for scores in run], line, label=name)
    right.plot([np.mean(scores, axis=0)[2] for scores in run], line, label=name)
left.set(xlabel="Generation", ylabel="Different scores in the population", ylim=(0, None))
right.set(xlabel="Generation", ylabel="Mean instructions", ylim=(0, None))
left.legend()
plt.show()

# %% [markdown]
# ## 3. When to stop
#
# Rank two successive populations together, with no penalty for ties. If the newer one holds more
# than half of rank 1, the front has advanced.

# %%
moments = {f"Generation {g + 1}": cmgp.rank_histogram(*history[g - 1 : g + 1]) for g in (1, 59)}
plot_rank_histogram(moments)
plt.show()

# %% [markdown]
# **Exercise 3.** Compute that first bar. Use `dominates`.


# %%
def front_share(older: list[Scores], newer: list[Scores]) -> float:
    """Return the share of the two populations' joint front that comes from `newer`."""
    # BEGIN SOLUTION
    both = older + newer
    on_front = [not any(dominates(other, own) for other in both) for own in both]
    return sum(on_front[len(older) :]) / sum(on_front)
    # END SOLUTION


# %% tags=["check"]
for older, newer, expected, hint in [
    ([(1, 1)], [(2, 2)], 1, "A learner of either population can push another off the front."),
    ([(1, 1)], [(2, 2), (0, 0)], 1, "Divide by the size of the joint front."),
    ([(1, 3), (3, 1)], [(1, 3), (3, 1)], 0.5, "Equals are both on the front."),
    ([(1, 3), (3, 1)], [(1, 4), (3, 1)], 2 / 3, "(1, 3) has left the front."),
]:
    check_close(front_share(older, newer), expected, f"front_share({older}, {newer})", hint)
check_generated(front_share, "front_share")

# %%
wvalues = [[learner.fitness.wvalues for learner in learners] for learners in history]
_, ax = plt.subplots(layout="constrained")
ax.plot(range(2, 61), list(map(front_share, wvalues, wvalues[1:])), "o-", markersize=3)
ax.axhline(0.5, color="black", linestyle="--", linewidth=1)
ax.set(xlabel="Generation", ylabel="The newer population's share of the front")
plt.show()

# %% [markdown]
# ## To discuss
#
# 1. Some learners on the front look dominated in one of the first pictures. Why are they not?
# 2. Would you stop at the first generation whose share is one half? The library waits for ten.
# 3. One seed proves little. Try others: which differences between PCGA and NSGA-II remain?
