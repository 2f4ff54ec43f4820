# %% [markdown]
# # Lab 4: Pareto coevolution
#
# **Aims.** By the end you can say which learners and which points a Pareto archive keeps, and
# count what that saves on a large training set.
#
# Run the cells in order. Fill in each gap, then run the check below it.

# %%
import random

import matplotlib.pyplot as plt
import numpy as np
from deap import base, tools
from sklearn.datasets import make_moons

from deap_cmgp import cmgp, lgp, presets
from deap_cmgp.checks import check_close, check_generated
from deap_cmgp.experiments import plot_archive_growth

plt.style.use("tableau-colorblind10")

# %% [markdown]
# ## 1. Every point is an objective
#
# An *outcome* is 1 if a learner classifies a point correctly. One learner dominates another if it
# gets all of the other's points right, and more.

# %%
outcomes = np.array(
    [
        [1, 1, 0, 0, 1, 0],
        [1, 1, 1, 0, 1, 0],
        [1, 0, 0, 1, 0, 0],
        [1, 0, 1, 0, 0, 0],
    ]
)
_, ax = plt.subplots(figsize=(6, 3.5), layout="constrained")
ax.pcolormesh(outcomes, cmap="Blues", vmax=1.3, edgecolors="grey")
ax.set_xticks(np.arange(6) + 0.5, range(6))
ax.set_yticks(np.arange(4) + 0.5, range(4))
ax.set(xlabel="Point", ylabel="Learner", title="Dark: classified correctly", ylim=(4, 0))
plt.show()

# %% [markdown]
# **Exercise 1.** Which learners are worth keeping? Answer from the picture first, then in code.


# %%
def non_dominated(outcomes: np.ndarray) -> list[int]:
    """Return the numbers of the learners that no other dominates, in order."""
    # BEGIN SOLUTION
    return [
        i
        for i, own in enumerate(outcomes)
        if not any((other >= own).all() and (other > own).any() for other in outcomes)
    ]
    # END SOLUTION


# %% tags=["check"]
hint = "An equal does not dominate."
check_close(non_dominated(np.ones((2, 3))), [0, 1], "non_dominated of two equal learners", hint)
hint = "Learner 2 has few points right, but no one else has its point 3."
check_close(non_dominated(outcomes), [1, 2], "non_dominated(outcomes)", hint)
check_generated(non_dominated, "non_dominated")

# %% [markdown]
# ## 2. Distinctions
#
# A point makes a *distinction* between two learners if the first gets it right and the second does
# not. A point that everyone gets right, or no one does, tells us nothing.
#
# **Exercise 2.** Choose the points to keep. Take each ordered pair of learners, in the order
# (0, 1), (0, 2), ..., (1, 0), (1, 2), and so on. If no point kept so far makes a distinction
# between them, keep the first point that does, if there is one.


# %%
def points_to_keep(outcomes: np.ndarray) -> list[int]:
    """Return the numbers of the points that are kept, sorted."""
    # BEGIN SOLUTION
    kept = set()
    for first in outcomes:
        for second in outcomes:
            distinctions = np.flatnonzero(first > second).tolist()
            if kept.isdisjoint(distinctions):
                kept.update(distinctions[:1])
    return sorted(kept)
    # END SOLUTION


# %% tags=["check"]
for table, expected, hint in [
    ([[1, 1, 0, 0], [1, 0, 1, 1]], [1, 2], "Each direction needs one point: only the first."),
    ([[1, 0], [1, 0]], [], "No point tells equals apart."),
    ([[0, 1], [1, 1], [0, 0]], [0, 1], "Visit every ordered pair."),
    ([[0, 1, 0], [0, 0, 0], [0, 1, 1]], [1, 2], "Sort the result."),
    ([[0, 0, 1], [0, 0, 0], [1, 0, 1], [1, 1, 1]], [0, 1, 2], "Keep a point once."),
    ([[0, 1, 0], [0, 0, 1], [1, 1, 1]], [1, 2], "Skip a pair that a kept point tells apart."),
]:
    check_close(points_to_keep(np.array(table)), expected, f"points_to_keep({table})", hint)
check_generated(points_to_keep, "points_to_keep")

# %% [markdown]
# IPCA does both jobs, a generation at a time. Here it is on 20,000 synthetic points, of which each
# generation samples only 100.

# %%
random.seed(0)
X, y = make_moons(20_000, noise=0.15, random_state=0)
toolbox = base.Toolbox()
presets.thesis(toolbox, lgp.InstructionSet(2, operators=["add", "sub", "mul", "aq"]))
toolbox.unregister("stop")
state = cmgp.Evolution(toolbox.population(100))
team, logbook = cmgp.eaCMGP(state, toolbox, X, y, ngen=60, verbose=False)
print(f"Accuracy on all the points: {np.mean(team.predict(X) == y):.2f}")

archived = state.archived_points
_, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
plot_archive_growth(logbook, left)
right.scatter(*X[:3000].T, color="0.85", s=5, label="Training set")
for label, marker in enumerate("o^"):
    right.scatter(*archived[archived.y == label].X.T, marker=marker, label=f"Kept, class {label}")
right.legend()
plt.show()

right_on = (team.memberships(archived.X) >= 0.5) == (team.wrappers.labels[:, None] == archived.y)
needed = points_to_keep(right_on[team.wrappers.labels == 0])
print(f"To tell class 0's learners apart, your rule needs {len(needed)} of {len(archived)} points.")

# %% [markdown]
# ## 3. What it saves
#
# **Exercise 3.** Count the work: one *evaluation* is one program on one point. A generation runs
# `record["nevals"]` programs on the sample, and on the points that were in the archive when it
# began. `record["points"]` is the archive's size when it *ended*.


# %%
def evaluations(logbook: tools.Logbook, sample: int) -> int:
    """Return the evaluations of a whole run."""
    # BEGIN SOLUTION
    before = [0, *logbook.select("points")]
    return sum(record["nevals"] * (sample + before[i]) for i, record in enumerate(logbook))
    # END SOLUTION


# %% tags=["check"]
small = tools.Logbook()
small.record(nevals=10, points=5)
small.record(nevals=20, points=8)
hint = "The archive is empty at first: 10 * (100 + 0) + 20 * (100 + 5)."
check_close(evaluations(small, 100), 3100, "For 10 programs and then 20, evaluations", hint)
check_close(evaluations(small, 10), 400, "On a sample of 10, evaluations", "Use `sample`.")
check_generated(evaluations, "evaluations")

# %%
sizes = np.logspace(2, 6, 5)
_, ax = plt.subplots(layout="constrained")
ax.loglog(sizes, sum(logbook.select("nevals")) * sizes, "o--", label="Every point, always")
ax.loglog(sizes, [evaluations(logbook, 100)] * len(sizes), "s-", label="Sample and archive")
ax.set(xlabel="Rows in the training set", ylabel="Evaluations in a run like this one")
ax.legend()
plt.show()
print(
    f"Here, {sum(logbook.select('nevals')) * len(X) / evaluations(logbook, 100):.0f} times fewer."
)

# %% [markdown]
# ## To discuss
#
# 1. You might expect the kept points to line the border between the classes. Do they? Why?
# 2. Is a mislabelled point more likely to be kept than another, or less? Flip 5% of `y`, and look.
